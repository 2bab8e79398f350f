//! How well a panel predicts an outcome in held-out rows. Each kind of outcome has its own kernel.

mod cox;
mod fold_corrections;
mod logistic;
mod newton;

use fearless_simd::prelude::*;

pub use cox::Survival;
pub use logistic::Diagnosis;

use crate::cohort::Cohort;
use crate::error::require;
use crate::folds::Split;
use crate::simd::VectorWidth;
use crate::simd::lanes::{LANES, Lanes, splat};
use crate::{Result, Watch};

/// Time grows with the cube of a panel's width, and a wider one could not be interrupted promptly.
pub const MOST_COLUMNS: usize = 500;
/// What a scorer may spend on columns that it has made ready.
const MOST_STORED_BYTES: usize = 128 << 20;
/// A smaller standardised slope is what rounding leaves of zero, and must not break ties.
const NEGLIGIBLE_SLOPE: f32 = 2e-5;

/// What is to be predicted.
pub trait Outcome: Sync {
    fn problem<'a>(&'a self, cohort: &'a Cohort<'a>, splits: &[Split]) -> Result<Box<dyn Problem + 'a>>;
}

/// A cohort under one set of splits, laid out for a kernel. All threads share it.
pub trait Problem: Sync {
    /// Rows times folds: the time that a panel takes is about proportional to this.
    fn effort(&self) -> usize;

    fn scorer<'s>(&'s self, width: VectorWidth, watch: &'s Watch) -> Box<dyn Scorer + 's>;
}

/// Scores panels on one thread. It may reuse buffers, but no score may depend on them.
pub trait Scorer: Send {
    /// The mean held-out concordance of a set of features.
    fn score(&mut self, features: &mut dyn Iterator<Item = u32>) -> Result<f64>;
}

/// Sets `columns` to those of some features, in order and without repeats.
fn list_columns(
    cohort: &Cohort,
    features: &mut dyn Iterator<Item = u32>,
    columns: &mut Vec<usize>,
) -> Result<()> {
    columns.clear();
    for feature in features {
        require!((feature as usize) < cohort.features(), "there is no feature {feature}");
        columns.extend(cohort.columns_of(feature));
    }
    columns.sort_unstable();
    columns.dedup();
    require!(
        columns.len() <= MOST_COLUMNS,
        "a panel has {} columns, counting each level of a category, and the limit is {MOST_COLUMNS}",
        columns.len()
    );
    Ok(())
}

/// 1 in the folds whose training rows hold more than one value of a column, and 0 in the others.
/// `count` gives how often a fold trains on each of `rows`.
fn varies(column: &[f64], rows: &[u32], folds: usize, count: impl Fn(usize, usize) -> f32) -> Lanes {
    Lanes(std::array::from_fn::<_, LANES, _>(|lane| {
        let trained = (0..rows.len()).take_while(|_| lane < folds).filter(|&at| count(at, lane) > 0.0);
        let mut values = trained.map(|at| column[rows[at] as usize]);
        let first = values.next();
        f32::from(values.any(|value| Some(value) != first))
    }))
}

/// A column that is constant in training has no slope, whatever rounding has left.
#[inline(always)]
fn keep_real_slope<S: Simd>(simd: S, slope: &mut Lanes, varies: &Lanes) {
    let value = slope.load(simd) * varies.load(simd);
    slope.store(value.abs().simd_gt(NEGLIGIBLE_SLOPE).select(value, splat(simd, 0.0)));
}
