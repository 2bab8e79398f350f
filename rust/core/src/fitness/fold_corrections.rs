//! The correction for the nuisances, refitted on each fold's own reference rows.

use nalgebra::DMatrix;

use crate::Result;
use crate::cohort::{Cohort, Stratum};
use crate::error::require;
use crate::folds::Split;
use crate::stats::correction::{self, Counted, Terms};

/// The regression on one set of reference rows.
pub struct Regression {
    /// The pooled regression lists its rows. A fold's lists only how it differs from the pooled one.
    pub rows: Vec<Counted>,
    pub solver: DMatrix<f64>,
}

/// The correction over all reference rows, and each fold's own.
pub struct Corrections {
    pub terms: Terms,
    pub pooled: Regression,
    /// Empty when every fold has all the reference rows, as with a third group.
    pub folds: Vec<Regression>,
}

impl Corrections {
    /// `used` lists, in order, the rows that some split uses.
    pub fn new(cohort: &Cohort, splits: &[Split], used: &[u32]) -> Result<Self> {
        let people = &cohort.people;
        let in_use =
            |row: u32| used.binary_search(&row).is_ok() || people.stratum(row) == Stratum::Unmodelled;
        let rows: Vec<Counted> = (0..people.rows() as u32)
            .filter(|&row| cohort.reference[row as usize] && in_use(row))
            .map(|row| (row, 1.0))
            .collect();
        let terms = Terms::new(cohort.nuisances, &rows);
        let pooled = terms.cross_products(&rows);
        let mut folds = Vec::new();
        for (number, split) in (1..).zip(splits) {
            let uses = split.training_counts(people);
            let changes: Vec<Counted> = rows
                .iter()
                .map(|&(row, _)| (row, f64::from(uses[row as usize]) - 1.0))
                .filter(|change| change.1 != 0.0)
                .collect();
            let own = &pooled + terms.cross_products(&changes);
            require!(own[(0, 0)] > 0.5, "split {number} leaves no reference rows to fit the correction on");
            folds.push(Regression { rows: changes, solver: correction::solver(&own) });
        }
        if folds.iter().all(|fold| fold.rows.is_empty()) {
            folds.clear();
        }
        Ok(Self { pooled: Regression { rows, solver: correction::solver(&pooled) }, terms, folds })
    }
}
