//! Harrell's C, and each row's share in it.

use super::risk_sets::RiskSets;
use crate::Result;
use crate::error::require;

/// Weights by rank, whose running sums take log time (Fenwick's tree).
struct Tally(Vec<f64>);

impl Tally {
    fn add(&mut self, rank: usize, weight: f64) {
        let mut at = rank + 1;
        while at <= self.0.len() {
            self.0[at - 1] += weight;
            at += 1 << at.trailing_zeros();
        }
    }

    fn below(&self, rank: usize) -> f64 {
        let (mut at, mut sum) = (rank, 0.0);
        while at > 0 {
            sum += self.0[at - 1];
            at &= at - 1;
        }
        sum
    }

    /// All the weight, and that below `rank`, in which a tie counts one half.
    fn place(&self, rank: usize) -> [f64; 2] {
        [self.below(self.0.len()), (self.below(rank) + self.below(rank + 1)) / 2.0]
    }
}

/// Follow-up, with a weight for each event. That is 1 for Harrell's C.
#[derive(Clone, Copy)]
pub struct Followed<'a> {
    pub times: &'a [f64],
    pub has_event: &'a [bool],
    pub event_weights: &'a [f64],
}

/// For each row, the weight of its rivals, and how much of that it is correctly ranked against.
///
/// An event and a row of its set that outlasts it are rivals. The event should score higher.
pub fn placements(
    scores: &[f64],
    followed: Followed,
    weights: &[f64],
    sets: &[u32],
) -> Result<Vec<[f64; 2]>> {
    let Followed { times, has_event, event_weights } = followed;
    require!(
        [times.len(), has_event.len(), event_weights.len(), weights.len(), sets.len()] == [scores.len(); 5],
        "the rows do not match"
    );
    require!(!scores.iter().any(|score| score.is_nan()), "a score is missing");
    let mut order = RiskSets::new(times, has_event)?.order;
    order.sort_by_key(|&row| sets[row]);
    let mut placements = vec![[0.0; 2]; scores.len()];
    for set in order.chunk_by(|&a, &b| sets[a] == sets[b]) {
        let mut sorted: Vec<f64> = set.iter().map(|&row| scores[row]).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let rank = |row: usize| sorted.partition_point(|&score| score < scores[row]);
        let alike = || set.chunk_by(|&a, &b| times[a] == times[b] && has_event[a] == has_event[b]);

        let mut outlasting = Tally(vec![0.0; set.len()]);
        for rows in alike() {
            for &row in rows.iter().filter(|&&row| has_event[row]) {
                placements[row] = outlasting.place(rank(row)).map(|sum| event_weights[row] * sum);
            }
            rows.iter().for_each(|&row| outlasting.add(rank(row), weights[row]));
        }
        let mut earlier = Tally(vec![0.0; set.len()]);
        for rows in alike().rev() {
            for &row in rows {
                let [all, below] = earlier.place(rank(row));
                placements[row] = [placements[row][0] + all, placements[row][1] + all - below];
            }
            for &row in rows.iter().filter(|&&row| has_event[row]) {
                earlier.add(rank(row), weights[row] * event_weights[row]);
            }
        }
    }
    Ok(placements)
}
