//! The published algorithm, bred on a rough fitness. The true fitness chooses among the generations' leaders.

use super::breeding::Settings;
use super::genome::{Found, Generation, Genome, evaluate, review};
use super::published::evolve;
use super::{Fitness, Space};
use crate::random::Random;
use crate::{Result, Watch};

/// One run. It advances `watch` by one for each generation after the first.
pub fn run(
    settings: &Settings,
    space: &Space,
    (rough, fitness): (&mut impl Fitness, &mut impl Fitness),
    random: &mut Random,
    watch: &Watch,
) -> Result<Found> {
    let (mut leader, mut best, mut history) = (Genome::unfit(), Genome::unfit(), Vec::new());
    let mut judged = [Genome::unfit()];
    evolve(settings, space, rough, random, watch, |population| {
        let roughly = review(population, &mut leader);
        if history.is_empty() || judged[0].bits != leader.bits {
            judged = [Genome::new(leader.bits.clone())];
            evaluate(&mut judged, space, fitness)?;
        }
        let truly = review(&judged, &mut best);
        // The others are taken to be as far behind their leader as they seem.
        let mean_fitness = judged[0].fitness - (roughly.fitness - roughly.mean_fitness);
        history.push(Generation { mean_fitness, ..truly });
        Ok(())
    })?;
    Ok(Found::new(best.bits, history))
}
