//! Searches over sets of candidates. They see the outcome's model only through [`Fitness`].

mod breeding;
mod cache;
pub mod exact;
mod genome;
mod guide;
mod least_squares;
pub mod memetic;
pub mod published;
pub mod screened;

pub use breeding::Settings;
pub use cache::Cached;
pub use genome::{Found, Generation};
pub use guide::{Guide, Screening};
pub use least_squares::{LeastSquares, Target};

use crate::Result;
use crate::error::require;

/// Scores panels, each a sorted list of candidates. A score depends on its panel alone; higher is better.
pub trait Fitness {
    fn score(&mut self, panels: &[&[u32]]) -> Result<Vec<f64>>;
}

/// A limit on the price of a panel's tests. A test that yields several candidates is paid for once.
pub struct Budget {
    pub limit: f64,
    pub prices: Vec<f64>,
    /// The tests that each feature needs.
    pub tests: Vec<Vec<u32>>,
}

/// What may be chosen, and at what price.
#[derive(Clone, Copy)]
pub struct Space<'a> {
    /// The feature that each candidate stands for. Each is within the budget on its own.
    pub features: &'a [u32],
    pub most_chosen: usize,
    /// Whether choosing nothing is an answer, as it is when other features are in every panel.
    pub may_be_empty: bool,
    /// The score that a candidate must add to earn its place.
    pub penalty: f64,
    pub budget: Option<&'a Budget>,
}

impl Space<'_> {
    fn candidates(&self) -> usize {
        self.features.len()
    }

    fn allows(&self, panel: &[u32]) -> bool {
        let affordable = |budget: &Budget| {
            let needed = panel.iter().flat_map(|&at| &budget.tests[self.features[at as usize] as usize]);
            let mut tests: Vec<u32> = needed.copied().collect();
            tests.sort_unstable();
            tests.dedup();
            tests.iter().map(|&test| budget.prices[test as usize]).sum::<f64>() <= budget.limit
        };
        panel.len() <= self.most_chosen && self.budget.is_none_or(affordable)
    }

    fn check(&self) -> Result<()> {
        require!(self.candidates() > 0 && self.most_chosen > 0, "there is nothing to choose from");
        require!(self.penalty.is_finite(), "the penalty is not a finite number");
        require!(
            (0..self.candidates() as u32).all(|at| self.allows(&[at])),
            "a candidate is over the budget"
        );
        Ok(())
    }
}
