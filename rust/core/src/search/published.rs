//! The genetic algorithm exactly as Johnson et al. (2014) give it.

use super::breeding::{Breeder, Settings};
use super::genome::{Found, Genome, evaluate, review};
use super::{Fitness, Space};
use crate::random::Random;
use crate::{Result, Watch};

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

/// Shows `look` each generation. It advances `watch` by one for each after the first.
pub(super) fn evolve(
    settings: &Settings,
    space: &Space,
    fitness: &mut impl Fitness,
    random: &mut Random,
    watch: &Watch,
    mut look: impl FnMut(&[Genome]) -> Result<()>,
) -> Result<()> {
    settings.check()?;
    space.check()?;
    let mut breeder = Breeder { settings, space, random, spare: Vec::new() };
    // Children come in pairs, so an odd population has one slot that is filled and then ignored.
    let size = settings.population;
    let mut parents: Vec<Genome> = (0..size.next_multiple_of(2)).map(|_| breeder.founder()).collect();
    let mut children = parents.clone();
    evaluate(&mut parents[..size], space, fitness)?;
    look(&parents[..size])?;
    for _ in 0..settings.generations {
        watch.check()?;
        for pair in children.as_chunks_mut().0 {
            breeder.breed(&parents[..size], pair);
        }
        evaluate(&mut children[..size], space, fitness)?;
        keep_elites(&parents[..size], &mut children[..size], settings.elites);
        std::mem::swap(&mut parents, &mut children);
        look(&parents[..size])?;
        watch.advance(1);
    }
    Ok(())
}

/// One run.
pub fn run(
    settings: &Settings,
    space: &Space,
    fitness: &mut impl Fitness,
    random: &mut Random,
    watch: &Watch,
) -> Result<Found> {
    let (mut best, mut history) = (Genome::unfit(), Vec::new());
    evolve(settings, space, fitness, random, watch, |population| {
        history.push(review(population, &mut best));
        Ok(())
    })?;
    Ok(Found::new(best.bits, history))
}
