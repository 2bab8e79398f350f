//! Remembers scores: a genetic search meets the same panels again and again.

use rustc_hash::FxHashMap;

use super::Fitness;
use crate::Result;

const MOST_PANELS: usize = 1 << 18;

pub struct Cached<F> {
    fitness: F,
    known: FxHashMap<Box<[u32]>, f64>,
}

impl<F> Cached<F> {
    pub fn new(fitness: F) -> Self {
        Self { fitness, known: FxHashMap::default() }
    }
}

impl<F: Fitness> Fitness for Cached<F> {
    fn score(&mut self, panels: &[&[u32]]) -> Result<Vec<f64>> {
        if self.known.len() > MOST_PANELS {
            self.known.clear();
        }
        let mut new: Vec<&[u32]> =
            panels.iter().copied().filter(|&panel| !self.known.contains_key(panel)).collect();
        if !new.is_empty() {
            new.sort_unstable();
            new.dedup();
            let scores = self.fitness.score(&new)?;
            self.known.extend(new.into_iter().map(Box::from).zip(scores));
        }
        Ok(panels.iter().map(|&panel| self.known[panel]).collect())
    }
}
