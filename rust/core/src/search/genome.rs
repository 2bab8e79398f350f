//! A panel with its score, and the record of a run.
//!
//! A genome is stored as the sorted positions of its set bits, so that the cost of a generation follows
//! the size of the panels and not the number of candidates.

use std::cmp::Ordering;

use super::{Fitness, Space};
use crate::Result;

/// The state of one generation: its best genome's score, size and fitness, and the mean fitness.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Generation {
    pub score: f64,
    pub size: usize,
    pub fitness: f64,
    pub mean_fitness: f64,
}

#[derive(Debug, PartialEq)]
pub struct Found {
    pub panel: Vec<u32>,
    /// The random first generation, and then each later one. The last describes `panel`.
    pub history: Vec<Generation>,
    /// Each column and its slope, if the search fitted any.
    pub slopes: Vec<(usize, f64)>,
}

impl Found {
    pub fn new(panel: Vec<u32>, history: Vec<Generation>) -> Self {
        Self { panel, history, slopes: Vec::new() }
    }
}

#[derive(Clone, Default)]
pub struct Genome {
    pub bits: Vec<u32>,
    pub score: f64,
    pub fitness: f64,
    /// Whether the bits have changed since the score was taken.
    pub changed: bool,
}

impl Genome {
    pub fn new(bits: Vec<u32>) -> Self {
        Self { bits, changed: true, ..Self::default() }
    }

    /// Any genome with a score is better.
    pub fn unfit() -> Self {
        Self { fitness: f64::NEG_INFINITY, ..Self::default() }
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.bits.clone_from(&other.bits);
        (self.score, self.fitness, self.changed) = (other.score, other.fitness, other.changed);
    }

    /// Better genomes come first: fitter, then smaller, then in a fixed order.
    pub fn rank(&self, other: &Self) -> Ordering {
        (other.fitness.total_cmp(&self.fitness))
            .then(self.bits.len().cmp(&other.bits.len()))
            .then_with(|| self.bits.cmp(&other.bits))
    }

    pub fn flip(&mut self, bit: u32) {
        match self.bits.binary_search(&bit) {
            Ok(at) => drop(self.bits.remove(at)),
            Err(at) => self.bits.insert(at, bit),
        }
        self.changed = true;
    }

    /// Exchanges the bits from `from` up to `to` with `other`.
    pub fn exchange(&mut self, other: &mut Self, from: u32, to: u32, spare: &mut Vec<u32>) {
        let within =
            |bits: &[u32]| bits.partition_point(|&bit| bit < from)..bits.partition_point(|&bit| bit < to);
        let (mine, theirs) = (within(&self.bits), within(&other.bits));
        if self.bits[mine.clone()] != other.bits[theirs.clone()] {
            spare.clear();
            spare.extend(self.bits.splice(mine, other.bits[theirs.clone()].iter().copied()));
            other.bits.splice(theirs, spare.iter().copied());
            (self.changed, other.changed) = (true, true);
        }
    }
}

pub fn evaluate(population: &mut [Genome], space: &Space, fitness: &mut impl Fitness) -> Result<()> {
    let allowed = |genome: &Genome| space.may_be_empty || !genome.bits.is_empty();
    let new = population.iter().filter(|genome| genome.changed && allowed(genome));
    let mut scores = fitness.score(&new.map(|genome| &genome.bits[..]).collect::<Vec<_>>())?.into_iter();
    for genome in population.iter_mut().filter(|genome| genome.changed) {
        genome.score = if allowed(genome) { scores.next() } else { None }.unwrap_or(f64::NEG_INFINITY);
        // The paper's AUC + rho - rho * l / n, where the penalty is rho / n.
        genome.fitness = genome.score + space.penalty * (space.candidates() - genome.bits.len()) as f64;
        genome.changed = false;
    }
    Ok(())
}

/// Updates `best`, the best genome so far, and describes the generation.
pub fn review(population: &[Genome], best: &mut Genome) -> Generation {
    let (mut total, mut count) = (0.0, 0.0);
    for genome in population.iter().filter(|genome| genome.fitness.is_finite()) {
        if genome.rank(best).is_lt() {
            best.copy_from(genome);
        }
        (total, count) = (total + genome.fitness, count + 1.0);
    }
    Generation {
        score: best.score,
        size: best.bits.len(),
        fitness: best.fitness,
        mean_fitness: total / count,
    }
}
