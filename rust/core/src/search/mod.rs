//! Searches over sets of candidates. They know nothing of models: they see scores through [`Fitness`].

mod cache;
pub mod genetic;

pub use cache::Cached;

use crate::Result;

/// Scores panels, each a sorted list of candidates. A score depends on its panel alone; higher is better.
pub trait Fitness {
    fn score(&mut self, panels: &[&[u32]]) -> Result<Vec<f64>>;
}

/// What may be chosen, and at what price.
#[derive(Clone, Copy)]
pub struct Space {
    pub candidates: usize,
    pub most_chosen: usize,
    /// Whether choosing nothing is an answer, as it is when other features are in every panel.
    pub may_be_empty: bool,
    /// The score that a candidate must add to earn its place.
    pub penalty: f64,
}
