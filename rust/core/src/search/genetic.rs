//! The genetic algorithm of Johnson et al. (2014).
//!
//! A genome is stored as the sorted positions of its set bits, so that the cost of a generation follows
//! the size of the panels and not the number of candidates.

use std::cmp::Ordering;

use rand::RngExt;

use super::{Fitness, Space};
use crate::error::require;
use crate::random::Random;
use crate::{Result, Watch};

#[derive(Clone, Copy)]
pub struct Settings {
    pub population: usize,
    pub generations: usize,
    pub tournament: usize,
    /// The chance that a pair of parents is crossed, and not just copied.
    pub crossover_rate: f64,
    /// The chance that a child has one bit flipped.
    pub mutation_rate: f64,
    pub elites: usize,
    /// The chance that a bit is set in the first generation.
    pub start_density: f64,
}

/// The state of one generation: its best genome's score, size and fitness, and the mean fitness.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Generation {
    pub score: f64,
    pub size: usize,
    pub fitness: f64,
    pub mean_fitness: f64,
}

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub panel: Vec<u32>,
    /// The random first generation, and then each later one. The last describes `panel`.
    pub history: Vec<Generation>,
}

#[derive(Clone, Default)]
struct Genome {
    bits: Vec<u32>,
    score: f64,
    fitness: f64,
    /// Whether the bits have changed since the score was taken.
    changed: bool,
}

impl Genome {
    fn copy_from(&mut self, other: &Self) {
        self.bits.clone_from(&other.bits);
        (self.score, self.fitness, self.changed) = (other.score, other.fitness, other.changed);
    }

    /// Better genomes come first: fitter, then smaller, then in a fixed order.
    fn rank(&self, other: &Self) -> Ordering {
        (other.fitness.total_cmp(&self.fitness))
            .then(self.bits.len().cmp(&other.bits.len()))
            .then_with(|| self.bits.cmp(&other.bits))
    }

    fn flip(&mut self, bit: u32) {
        match self.bits.binary_search(&bit) {
            Ok(at) => drop(self.bits.remove(at)),
            Err(at) => self.bits.insert(at, bit),
        }
        self.changed = true;
    }

    /// Exchanges the bits from `from` up to `to` with `other`.
    fn exchange(&mut self, other: &mut Self, from: u32, to: u32, spare: &mut Vec<u32>) {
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

struct Breeder<'a> {
    settings: &'a Settings,
    space: &'a Space,
    random: &'a mut Random,
    spare: Vec<u32>,
}

impl Breeder<'_> {
    fn below(&mut self, limit: usize) -> u32 {
        self.random.random_range(0..limit as u32)
    }

    /// Clears random bits until the genome is within the cap.
    fn trim(&mut self, genome: &mut Genome) {
        while genome.bits.len() > self.space.most_chosen {
            let at = self.below(genome.bits.len());
            genome.bits.remove(at as usize);
        }
    }

    fn founder(&mut self) -> Genome {
        let mut genome = Genome { changed: true, ..Genome::default() };
        // The gaps between set bits are geometric, which spares a draw for each candidate.
        let (rate, mut position) = ((-self.settings.start_density).ln_1p(), -1.0);
        loop {
            position += 1.0 + ((1.0 - self.random.random::<f64>()).ln() / rate).floor();
            if position >= self.space.candidates as f64 {
                break;
            }
            genome.bits.push(position as u32);
        }
        if genome.bits.is_empty() {
            genome.bits.push(self.below(self.space.candidates));
        }
        self.trim(&mut genome);
        genome
    }

    /// The best of a sample of slots, drawn without replacement by Floyd's method, and without `barred`.
    fn tournament(&mut self, population: &[Genome], barred: Option<usize>) -> usize {
        let slots = population.len() - usize::from(barred.is_some());
        self.spare.clear();
        for top in slots - self.settings.tournament..slots {
            let drawn = self.below(top + 1);
            self.spare.push(if self.spare.contains(&drawn) { top as u32 } else { drawn });
        }
        let entrants = self.spare.iter().map(|&drawn| drawn as usize);
        entrants
            .map(|slot| slot + usize::from(barred.is_some_and(|barred| slot >= barred)))
            .min_by(|&a, &b| population[a].rank(&population[b]))
            .expect("a tournament has an entrant")
    }

    /// Two distinct cuts among the gaps between bits. Two bits have only one gap, and one bit has none.
    fn cuts(&mut self) -> (u32, u32) {
        let gaps = self.space.candidates - 1;
        if gaps < 2 {
            return (1, 2);
        }
        let (first, second) = (1 + self.below(gaps), 1 + self.below(gaps - 1));
        if second < first { (second, first) } else { (first, second + 1) }
    }

    fn breed(&mut self, parents: &[Genome], children: &mut [Genome; 2]) {
        let mother = self.tournament(parents, None);
        let father = self.tournament(parents, Some(mother));
        let [first, second] = children;
        first.copy_from(&parents[mother]);
        second.copy_from(&parents[father]);
        // Crossing equal genomes changes nothing, and late in a run most parents are equal.
        if first.bits != second.bits && self.random.random_bool(self.settings.crossover_rate) {
            let (from, to) = self.cuts();
            first.exchange(second, from, to, &mut self.spare);
        }
        for child in children {
            if self.random.random_bool(self.settings.mutation_rate) {
                child.flip(self.below(self.space.candidates));
            }
            self.trim(child);
        }
    }
}

fn evaluate(population: &mut [Genome], space: &Space, fitness: &mut impl Fitness) -> Result<()> {
    let allowed = |genome: &Genome| space.may_be_empty || !genome.bits.is_empty();
    let new = population.iter().filter(|genome| genome.changed && allowed(genome));
    let mut scores = fitness.score(&new.map(|genome| &genome.bits[..]).collect::<Vec<_>>())?.into_iter();
    for genome in population.iter_mut().filter(|genome| genome.changed) {
        genome.score = if allowed(genome) { scores.next() } else { None }.unwrap_or(f64::NEG_INFINITY);
        // The paper's AUC + rho - rho * l / n, where the penalty is rho / n.
        genome.fitness = genome.score + space.penalty * (space.candidates - genome.bits.len()) as f64;
        genome.changed = false;
    }
    Ok(())
}

/// Overwrites the worst children with the best parents.
fn keep_elites(parents: &[Genome], children: &mut [Genome], elites: usize) {
    let mut kept = Vec::with_capacity(elites);
    for _ in 0..elites {
        let slots = 0..parents.len();
        let best = slots.clone().filter(|&slot| kept.iter().all(|&(parent, _)| parent != slot));
        let worst = slots.filter(|&slot| kept.iter().all(|&(_, child)| child != slot));
        let best = best.min_by(|&a, &b| parents[a].rank(&parents[b]));
        kept.extend(best.zip(worst.max_by(|&a, &b| children[a].rank(&children[b]))));
    }
    for (parent, child) in kept {
        children[child].copy_from(&parents[parent]);
    }
}

/// Updates `best`, the best genome so far, and describes the generation.
fn review(population: &[Genome], best: &mut Genome) -> Generation {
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

impl Settings {
    pub fn check(&self, space: &Space) -> Result<()> {
        require!(space.candidates > 0 && space.most_chosen > 0, "there is nothing to choose from");
        require!(space.penalty.is_finite(), "the penalty is not a finite number");
        require!(
            (1..self.population).contains(&self.tournament) && self.elites < self.population,
            "a population of {} must be larger than its tournaments ({}) and its elites ({})",
            self.population,
            self.tournament,
            self.elites
        );
        let chances = [self.crossover_rate, self.mutation_rate, self.start_density];
        require!(
            chances.iter().all(|chance| (0.0..=1.0).contains(chance)) && self.start_density > 0.0,
            "a rate lies outside 0 to 1"
        );
        Ok(())
    }

    /// One run. It advances `watch` by one for each generation after the first.
    pub fn run(
        &self,
        space: &Space,
        fitness: &mut impl Fitness,
        random: &mut Random,
        watch: &Watch,
    ) -> Result<Outcome> {
        self.check(space)?;
        let mut breeder = Breeder { settings: self, space, random, spare: Vec::new() };
        // Children come in pairs, so an odd population has one slot that is filled and then ignored.
        let size = self.population;
        let mut parents: Vec<Genome> = (0..size.next_multiple_of(2)).map(|_| breeder.founder()).collect();
        let mut children = parents.clone();
        evaluate(&mut parents[..size], space, fitness)?;
        let mut best = parents[0].clone();
        let mut history = vec![review(&parents[..size], &mut best)];
        for _ in 0..self.generations {
            watch.check()?;
            for pair in children.as_chunks_mut().0 {
                breeder.breed(&parents[..size], pair);
            }
            evaluate(&mut children[..size], space, fitness)?;
            keep_elites(&parents[..size], &mut children[..size], self.elites);
            std::mem::swap(&mut parents, &mut children);
            history.push(review(&parents[..size], &mut best));
            watch.advance(1);
        }
        Ok(Outcome { panel: best.bits, history })
    }
}
