//! Scores every panel, a batch at a time, and keeps the best.

use super::genome::{Found, Genome, evaluate, review};
use super::{Fitness, Space};
use crate::{Result, Watch};

const BATCH: usize = 1 << 13;

/// Moves `panel` to the next allowed one in dictionary order. No panel is allowed if a part of it is not.
fn advance(panel: &mut Vec<u32>, space: &Space) -> bool {
    let mut next = panel.last().map_or(0, |last| last + 1);
    loop {
        if (next as usize) < space.candidates() && panel.len() < space.most_chosen {
            panel.push(next);
            if space.allows(panel) {
                return true;
            }
        }
        let Some(last) = panel.pop() else { return false };
        next = last + 1;
    }
}

/// The `kept` fittest panels, the best first. It advances `watch` by one for each panel.
pub fn run(space: &Space, kept: usize, fitness: &mut impl Fitness, watch: &Watch) -> Result<Vec<Found>> {
    space.check()?;
    let (mut top, mut batch) = (Vec::<Genome>::new(), vec![Genome::default(); BATCH]);
    let mut panel = Vec::new();
    let mut more = space.may_be_empty || advance(&mut panel, space);
    while more {
        let mut count = 0;
        while more && count < BATCH {
            batch[count].bits.clone_from(&panel);
            batch[count].changed = true;
            (count, more) = (count + 1, advance(&mut panel, space));
        }
        watch.check()?;
        evaluate(&mut batch[..count], space, fitness)?;
        let bar = top.get(kept.saturating_sub(1)).cloned();
        let better = |genome: &&Genome| bar.as_ref().is_none_or(|bar| genome.rank(bar).is_lt());
        top.extend(batch[..count].iter().filter(better).cloned());
        top.sort_by(Genome::rank);
        top.truncate(kept);
        watch.advance(count);
    }
    let found = |genome: Genome| Found {
        slopes: Vec::new(),
        history: vec![review(std::slice::from_ref(&genome), &mut genome.clone())],
        panel: genome.bits,
    };
    Ok(top.into_iter().map(found).collect())
}
