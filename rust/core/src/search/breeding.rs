//! The operators of Johnson et al. (2014): tournaments, two-point crossover and bit flips.

use rand::RngExt;

use super::Space;
use super::genome::Genome;
use crate::Result;
use crate::error::require;
use crate::random::Random;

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

impl Settings {
    pub fn check(&self) -> Result<()> {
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
}

pub struct Breeder<'a> {
    pub settings: &'a Settings,
    pub space: &'a Space<'a>,
    pub random: &'a mut Random,
    pub spare: Vec<u32>,
}

impl Breeder<'_> {
    pub fn below(&mut self, limit: usize) -> u32 {
        self.random.random_range(0..limit as u32)
    }

    /// Clears random bits until the genome is within the cap and the budget.
    pub fn trim(&mut self, genome: &mut Genome) {
        while !self.space.allows(&genome.bits) {
            let at = self.below(genome.bits.len());
            genome.bits.remove(at as usize);
            genome.changed = true;
        }
    }

    pub fn founder(&mut self) -> Genome {
        let mut genome = Genome::new(Vec::new());
        // The gaps between set bits are geometric, which spares a draw for each candidate.
        let (rate, mut position) = ((-self.settings.start_density).ln_1p(), -1.0);
        loop {
            position += 1.0 + ((1.0 - self.random.random::<f64>()).ln() / rate).floor();
            if position >= self.space.candidates() as f64 {
                break;
            }
            genome.bits.push(position as u32);
        }
        if genome.bits.is_empty() {
            genome.bits.push(self.below(self.space.candidates()));
        }
        self.trim(&mut genome);
        genome
    }

    /// The best of a sample of slots, drawn without replacement by Floyd's method, and without `barred`.
    pub fn tournament(&mut self, population: &[Genome], barred: Option<usize>) -> usize {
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
    pub fn cuts(&mut self) -> (u32, u32) {
        let gaps = self.space.candidates() - 1;
        if gaps < 2 {
            return (1, 2);
        }
        let (first, second) = (1 + self.below(gaps), 1 + self.below(gaps - 1));
        if second < first { (second, first) } else { (first, second + 1) }
    }

    pub fn breed(&mut self, parents: &[Genome], children: &mut [Genome; 2]) {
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
                child.flip(self.below(self.space.candidates()));
            }
            self.trim(child);
        }
    }
}
