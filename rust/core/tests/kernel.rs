//! Properties of the kernel that need no oracle. The Python tests compare it with R and a slow twin.

use evopanel_core::Watch;
use evopanel_core::cohort::{Cohort, People, Stratum, Table};
use evopanel_core::fitness::{Diagnosis, Outcome, Problem};
use evopanel_core::folds::StratifiedFolds;
use evopanel_core::random::{Purpose, stream};
use evopanel_core::simd::VectorWidth;
use evopanel_core::stats::auc::auc;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;

const FEATURES: u32 = 12;

/// Every third row is a case, and scores higher in each column. Values are whole numbers, so many tie.
fn values(rows: usize, columns: usize, seed: u64) -> Vec<f64> {
    let mut random = stream(seed, columns, Purpose::Search);
    (0..rows * columns)
        .map(|at| f64::from(random.random_range(0..5) + 3 * i32::from((at % rows).is_multiple_of(3))))
        .collect()
}

fn with_problem<T>(
    rows: usize,
    terms: usize,
    seed: u64,
    work: impl FnOnce(&dyn Problem, Vec<f64>) -> T,
) -> T {
    let (columns, nuisances) = (values(rows, FEATURES as usize, seed), values(rows, terms, seed));
    let reference: Vec<bool> = (0..rows).map(|row| row % 3 != 0).collect();
    let strata =
        reference.iter().map(|&healthy| if healthy { Stratum::NoEvent } else { Stratum::Event }).collect();
    let people = People::new(strata, (0..rows as u32).collect()).unwrap();
    let folds = StratifiedFolds { folds: 5, repeats: 5, equal: false };
    let splits = folds.deal(&people, &mut stream(seed, 0, Purpose::Folds)).unwrap();
    let first_column_aucs = splits.iter().map(|split| {
        let (scores, is_case): (Vec<f64>, Vec<bool>) =
            split.test.iter().map(|&row| (columns[row as usize], row % 3 == 0)).unzip();
        auc(&scores, &is_case).unwrap()
    });
    let bounds: Vec<u32> = (0..=FEATURES).collect();
    let [table, nuisances] = [&columns, &nuisances].map(|values| Table::new(values, rows).unwrap());
    let cohort = Cohort::new(table, &bounds, nuisances, &reference, people).unwrap();
    work(&*Diagnosis.problem(&cohort, &splits).unwrap(), first_column_aucs.collect())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn every_width_gives_the_same_bits_whatever_came_before(
        seed: u64, rows in 20..200_usize, terms in 0..3_usize, size in 1..=FEATURES,
    ) {
        let watch = Watch::default();
        let scores = with_problem(rows, terms, seed, |problem, _| {
            let widths = VectorWidth::available().into_iter();
            Vec::from_iter(widths.flat_map(|width| {
                let mut scorer = problem.scorer(width, &watch);
                let first = scorer.score(&mut (0..size)).unwrap();
                scorer.score(&mut (3..FEATURES)).unwrap();
                [first, scorer.score(&mut (0..size)).unwrap()]
            }))
        });
        prop_assert!(scores.iter().all(|&score| score == scores[0]), "{scores:?}");
    }

    #[test]
    fn one_feature_scores_its_own_auc(seed: u64, rows in 60..4000_usize) {
        let (score, expected) = with_problem(rows, 0, seed, |problem, aucs| {
            let score = problem.scorer(VectorWidth::choose(None).unwrap(), &Watch::default()).score(&mut (0..1));
            (score.unwrap(), aucs.iter().sum::<f64>() / 25.0)
        });
        prop_assert!((score - expected).abs() < 1e-12);
    }
}
