//! The strongest search: the published operators, with guided swaps and local search.
//!
//! No panel is scored twice, and parents compete with their children. When the population stops improving,
//! local search explores around every panel that is near the best, and the run ends when that finds nothing.

use rand::RngExt;
use rustc_hash::FxHashMap;

use super::breeding::{Breeder, Settings};
use super::genome::{Found, Genome, evaluate, review};
use super::{Fitness, Guide, Space};
use crate::random::Random;
use crate::{Result, Watch};

/// The chance that a founder, or a child, passes over a suggestion. It keeps the population varied.
const FOUNDER_SKIP: f64 = 0.6;
const CHILD_SKIP: f64 = 0.2;
const SWAP_RATE: f64 = 0.7;
/// How many suggestions local search tries at least, for each unit of patience.
const DEPTH: usize = 5;
/// A small panel has few neighbours, so it can afford to look deeper: this many for all its members.
const LEAST_SWAPS: usize = 20;
/// A panel is near the best within this share of the range of fitness seen.
const NEAR: f64 = 0.065;
/// A swap is rewarding only if it also wins back this share of what the best has over the rest alone.
const REWARDING: f64 = 0.7;
const FOUNDER_SIZE: usize = 6;
const MOST_SEEN: usize = 1 << 20;

struct Run<'a, 'g> {
    breeder: Breeder<'a>,
    guide: &'a mut Guide<'g>,
    /// Each tried panel's fitness.
    seen: FxHashMap<Box<[u32]>, f64>,
    depth: usize,
}

fn with(panel: &[u32], candidate: u32) -> Vec<u32> {
    let (before, after) = panel.split_at(panel.partition_point(|&bit| bit < candidate));
    [before, &[candidate], after].concat()
}

fn without(panel: &[u32], at: usize) -> Vec<u32> {
    [&panel[..at], &panel[at + 1..]].concat()
}

impl Run<'_, '_> {
    /// Adds a panel to `brood` unless it has been tried.
    fn admit(&mut self, panel: Vec<u32>, brood: &mut Vec<Genome>) -> bool {
        let is_new =
            (self.breeder.space.may_be_empty || !panel.is_empty()) && !self.seen.contains_key(&panel[..]);
        if is_new {
            self.seen.insert(panel[..].into(), f64::NEG_INFINITY);
            brood.push(Genome::new(panel));
        }
        is_new
    }

    /// `panel` with the most promising untried addition, each being passed over with the chance `skip`.
    fn extended(&mut self, panel: &[u32], skip: f64) -> Option<Vec<u32>> {
        let (Breeder { space, random, .. }, seen) = (&mut self.breeder, &self.seen);
        let mut larger = self.guide.ranking(panel).iter().map(|&candidate| with(panel, candidate));
        larger
            .find(|panel| !seen.contains_key(&panel[..]) && space.allows(panel) && !random.random_bool(skip))
    }

    fn founders(&mut self, brood: &mut Vec<Genome>) {
        for _ in 0..self.breeder.settings.population {
            let mut panel = Vec::new();
            for _ in 0..FOUNDER_SIZE.min(self.breeder.space.most_chosen) {
                panel = self.extended(&panel, FOUNDER_SKIP).unwrap_or(panel);
            }
            if !self.admit(panel, brood) {
                let blind = self.breeder.founder().bits;
                self.admit(blind, brood);
            }
        }
    }

    /// Adds a feature, drops one, or swaps one for another.
    fn vary(&mut self, panel: &[u32]) -> Vec<u32> {
        let has_room = panel.len() < self.breeder.space.most_chosen;
        let at = self.breeder.below(panel.len() + usize::from(has_room)) as usize;
        let rest = if at < panel.len() { without(panel, at) } else { panel.to_vec() };
        if has_room && !self.seen.contains_key(&rest[..]) {
            return rest;
        }
        self.extended(&rest, CHILD_SKIP).unwrap_or(rest)
    }

    fn children(&mut self, parents: &[Genome], brood: &mut Vec<Genome>) {
        let mut pair = [Genome::default(), Genome::default()];
        for _ in 0..self.breeder.settings.population.div_ceil(2) {
            self.breeder.breed(parents, &mut pair);
            for child in &pair {
                if self.breeder.random.random_bool(SWAP_RATE) || !self.admit(child.bits.clone(), brood) {
                    let varied = self.vary(&child.bits);
                    self.admit(varied, brood);
                }
            }
        }
    }

    /// The untried drops, swaps and additions of `panel`, as far down each ranking as is still rewarding:
    /// twice as far as the last one whose fitness came close to `top`.
    fn neighbours(&mut self, panel: &[u32], (near, top): (f64, f64), brood: &mut Vec<Genome>) {
        let (space, rests) = (self.breeder.space, (0..panel.len()).map(|at| without(panel, at)));
        let least = self.depth.max(LEAST_SWAPS / panel.len().max(1));
        for rest in rests.chain((panel.len() < space.most_chosen).then(|| panel.to_vec())) {
            let alone = self.seen.get(&rest[..]).copied().unwrap_or(f64::NEG_INFINITY);
            let near = near.max(top - (1.0 - REWARDING) * (top - alone));
            let larger = self.guide.ranking(&rest).iter().map(|&candidate| with(&rest, candidate));
            let (mut depth, mut untried) = (least, Vec::new());
            for (place, panel) in larger.filter(|panel| space.allows(panel)).enumerate() {
                match self.seen.get(&panel[..]) {
                    _ if place >= depth => break,
                    Some(&fitness) if fitness >= near => depth = least + 2 * place,
                    Some(_) => {}
                    None => untried.push(panel),
                }
            }
            for panel in untried.into_iter().chain([rest]) {
                self.admit(panel, brood);
            }
        }
    }
}

/// One run. It advances `watch` by the most generations that it could have taken.
///
/// `patience` is the number of generations without a better leader after which local search takes over.
pub fn run(
    (settings, patience): (&Settings, usize),
    space: &Space,
    guide: &mut Guide,
    fitness: &mut impl Fitness,
    random: &mut Random,
    watch: &Watch,
) -> Result<Found> {
    settings.check()?;
    space.check()?;
    let breeder = Breeder { settings, space, random, spare: Vec::new() };
    let mut run = Run { breeder, guide, seen: FxHashMap::default(), depth: DEPTH * patience.max(1) };
    let mut best = Genome { fitness: f64::NEG_INFINITY, ..Genome::default() };
    let (mut population, mut history) = (Vec::<Genome>::new(), Vec::new());
    let (mut stalled, mut lowest) = (0, f64::INFINITY);
    while history.len() <= settings.generations && run.seen.len() < MOST_SEEN {
        watch.check()?;
        let mut brood = Vec::new();
        if population.is_empty() {
            run.founders(&mut brood);
        } else if stalled < patience && population.len() > settings.tournament {
            run.children(&population, &mut brood);
        } else {
            let near = best.fitness - NEAR * (best.fitness - lowest);
            for genome in population.iter().take_while(|genome| genome.fitness >= near) {
                run.neighbours(&genome.bits, (near, best.fitness), &mut brood);
            }
            if brood.is_empty() {
                break;
            }
        }
        evaluate(&mut brood, space, fitness)?;
        for genome in &brood {
            lowest = lowest.min(genome.fitness);
            run.seen.insert(genome.bits[..].into(), genome.fitness);
        }
        stalled = if brood.iter().any(|genome| genome.rank(&best).is_lt()) { 0 } else { stalled + 1 };
        population.append(&mut brood);
        population.sort_by(Genome::rank);
        population.truncate(settings.population);
        history.push(review(&population, &mut best));
    }
    watch.advance(settings.generations);
    Ok(Found::new(best.bits, history))
}
