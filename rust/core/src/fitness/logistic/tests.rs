//! The logistic kernel's passes against scalar twins.

use fearless_simd::dispatch;
use nalgebra::{DMatrix, DVector};
use proptest::prelude::*;

use super::likelihood::{Likelihood, Training};
use super::ranks::twice_won;
use crate::simd::VectorWidth;
use crate::simd::cholesky::triangle;
use crate::simd::lanes::{Columns, LANES, Lanes};
use crate::simd::tests::{lane_of, random_lanes, seeded};
use crate::stats::logistic::sigmoid;

fn flattened(units: &[Lanes]) -> DVector<f64> {
    DVector::from_iterator(units.len() * LANES, units.iter().flat_map(|unit| unit.0).map(f64::from))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn pairs_are_counted_with_their_ties(seed: u64, cases in 1..150_usize, controls in 1..150_usize) {
        let mut scores = random_lanes(cases + controls, seed);
        scores.iter_mut().for_each(|unit| unit.0 = unit.0.map(|score| (8.0 * score).round()));
        for width in VectorWidth::available() {
            let counted = dispatch!(width.level, simd => twice_won(simd, &mut scores.clone(), cases));
            for (lane, &counted) in counted.iter().enumerate() {
                let own = lane_of(&scores, lane);
                let (cases, controls) = own.as_slice().split_at(cases);
                let pairs = cases.iter().flat_map(|a| controls.iter().map(move |b| u64::from(a > b) + u64::from(a >= b)));
                prop_assert_eq!(counted, pairs.sum::<u64>());
            }
        }
    }

    #[test]
    fn gradient_and_information_are_those_of_each_fold(seed: u64, len in 1..8_usize, size in 1..10_usize) {
        let (data, coefficients) = (random_lanes(len * size, seed), random_lanes(size, !seed));
        let mut counts = random_lanes(len * LANES, seed ^ 1);
        counts.iter_mut().for_each(|unit| unit.0 = unit.0.map(|count| (count + 1.0).round()));
        let starts: Vec<usize> = (0..size).map(|column| column * len).collect();
        let columns = Columns { data: &data, starts: &starts, len };
        let training = Training { columns, size, shifts: &[], counts: &counts };
        let design = DMatrix::from_column_slice(len * LANES, size, flattened(&data).as_slice());
        for width in VectorWidth::available() {
            let mut likelihood = Likelihood::default();
            let (mut gradient, mut information) = (vec![Lanes::default(); size], vec![Lanes::default(); triangle(size)]);
            dispatch!(width.level, simd => {
                likelihood.gradient(simd, &training, 0xffff, &coefficients, &mut gradient);
                (0..LANES).for_each(|lane| likelihood.information(simd, &training, lane, &mut information));
            });
            for lane in 0..LANES {
                let misses = (&design * lane_of(&coefficients, lane)).map(|margin| sigmoid(-margin));
                let residuals = misses.component_mul(&flattened(&counts[lane * len..][..len]));
                prop_assert!((lane_of(&gradient, lane) - design.tr_mul(&residuals)).amax() < 1e-3);
                let weights = DMatrix::from_diagonal(&residuals.component_mul(&misses.map(|miss| 1.0 - miss)));
                let expected = design.tr_mul(&(weights * &design));
                for (row, column) in (0..size).flat_map(|row| (0..=row).map(move |column| (row, column))) {
                    let found = f64::from(information[triangle(row) + column].0[lane]);
                    prop_assert!((found - expected[(row, column)]).abs() < 1e-3);
                }
            }
        }
    }
}
