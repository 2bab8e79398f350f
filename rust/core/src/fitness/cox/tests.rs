//! The Cox kernel's passes against the 64-bit likelihood and a count of pairs.

use fearless_simd::dispatch;
use nalgebra::{DMatrix, DVector};
use proptest::prelude::*;

use super::concordance::twice_won;
use super::folds::{Buffers, Folds};
use super::problem::CoxProblem;
use super::store::Store;
use crate::Watch;
use crate::cohort::{Cohort, People, Stratum, Table};
use crate::fitness::newton::Objective;
use crate::folds::StratifiedFolds;
use crate::random::{Purpose, stream};
use crate::simd::VectorWidth;
use crate::simd::cholesky::triangle;
use crate::simd::lanes::{LANES, Lanes};
use crate::simd::tests::{lane_of, random_lanes, seeded};
use crate::stats::risk_sets::RiskSets;

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn each_query_is_compared_with_the_plain_slots_before_it(seed: u64, len in 1..200_usize) {
        let mut scores = random_lanes(len, seed);
        scores.iter_mut().for_each(|unit| unit.0 = unit.0.map(|score| (8.0 * score).round()));
        let is_query = Vec::from_iter(random_lanes(len, !seed).iter().map(|unit| unit.0.map(|draw| i32::from(draw > 0.3))));
        for width in VectorWidth::available() {
            let counted = dispatch!(width.level, simd => twice_won(simd, &mut scores.clone(), &is_query));
            for (lane, &counted) in counted.iter().enumerate() {
                let own = lane_of(&scores, lane);
                let pairs = (0..len).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
                let pairs = pairs.filter(|&(earlier, later)| is_query[earlier][lane] < is_query[later][lane]);
                prop_assert_eq!(counted, pairs.map(|(a, b)| u64::from(own[b] > own[a]) + u64::from(own[b] >= own[a])).sum::<u64>());
            }
        }
    }

    #[test]
    fn gradient_and_information_are_efrons(seed: u64, rows in 30..120_usize, size in 1..10_usize, days in 2.0..300.0_f64) {
        let draws = random_lanes(rows * size, seed);
        let mut design = DMatrix::from_column_slice(rows, size, lane_of(&draws, 0).as_slice());
        for mut column in design.column_iter_mut() {
            column.add_scalar_mut(-column.mean());
            column /= column.norm() / (rows as f64).sqrt();
        }
        let times = Vec::from_iter(lane_of(&draws[..rows], 1).iter().map(|draw| (days * draw.abs()).round()));
        let strata = (0..rows).map(|row| if row % 3 == 0 { Stratum::NoEvent } else { Stratum::Event });
        let people = People::new(strata.collect(), (0..rows as u32).collect()).unwrap();
        let dealt = StratifiedFolds { folds: 4, repeats: 4, equal: false };
        let splits = dealt.deal(&people, &mut stream(seed, 0, Purpose::Folds)).unwrap();
        let (bounds, reference) = (Vec::from_iter(0..=size as u32), vec![true; rows]);
        let [columns, none] = [design.as_slice(), &[]].map(|values| Table::new(values, rows).unwrap());
        let cohort = Cohort::new(columns, &bounds, none, &reference, people).unwrap();
        let problem = CoxProblem::new(&cohort, &times, &splits).unwrap();
        let mut store = Store::new(&problem);
        store.fetch(&Vec::from_iter(0..size));
        let coefficients = random_lanes(size + 1, !seed);
        for width in VectorWidth::available() {
            let buffers = &mut Buffers::default();
            let mut folds = Folds { problem: &problem, block: &problem.blocks[0], columns: store.plain(), buffers };
            let (mut gradient, mut matrix) = (vec![Lanes::default(); size + 1], vec![Lanes::default(); triangle(size + 1)]);
            dispatch!(width.level, simd => {
                folds.gradient(simd, 0xffff, &coefficients, &mut gradient);
                folds.information(simd, 0xffff, &mut matrix, &Watch::default()).unwrap();
            });
            for (lane, split) in splits.iter().enumerate().take(LANES) {
                let train = Vec::from_iter(split.train.iter().map(|&row| row as usize));
                let (own_times, has_event): (Vec<f64>, Vec<bool>) = train.iter().map(|&row| (times[row], row % 3 != 0)).unzip();
                let (sets, own) = (RiskSets::new(&own_times, &has_event).unwrap(), design.select_rows(&train));
                let linear: DVector<f64> = &own * lane_of(&coefficients[1..], lane);
                let (score, information) = sets.score_and_information(&own, linear.as_slice(), None);
                prop_assert!((lane_of(&gradient[1..], lane) - score).amax() < 2e-3);
                for (row, column) in (0..size).flat_map(|row| (0..=row).map(move |column| (row, column))) {
                    let found = f64::from(matrix[triangle(row + 1) + column + 1].0[lane]);
                    prop_assert!((found - information[(row, column)]).abs() < 5e-3);
                }
            }
        }
    }
}
