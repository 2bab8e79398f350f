//! Cox's partial likelihood in 64 bits, with Efron's handling of tied events.

use nalgebra::{DMatrix, DVector};

use super::regression::weighted_cross_products;
use crate::Result;
use crate::error::require;

/// The places in [`RiskSets::order`] of the events at one time. All before `start` outlast them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Tie {
    pub start: usize,
    pub end: usize,
}

pub struct RiskSets {
    /// The rows, the longest followed first. At one time, those without an event come first.
    pub order: Vec<usize>,
    pub ties: Vec<Tie>,
}

/// The model at one linear predictor. Each list is by row.
pub struct Hazards {
    pub log_likelihood: f64,
    /// The number of events that the model expects of a row, by its own time.
    pub expected: Vec<f64>,
    /// What an event adds to the cumulative hazard of a row whose linear predictor is the largest.
    pub increments: Vec<f64>,
    /// Relative to that row.
    risks: Vec<f64>,
}

impl RiskSets {
    pub fn new(times: &[f64], has_event: &[bool]) -> Result<Self> {
        require!(times.len() == has_event.len(), "the rows do not match");
        require!(times.iter().all(|time| time.is_finite()), "a time is missing or infinite");
        let mut order: Vec<usize> = (0..times.len()).collect();
        order.sort_by(|&a, &b| {
            (times[b] + 0.0).total_cmp(&(times[a] + 0.0)).then(has_event[a].cmp(&has_event[b]))
        });
        let (mut ties, mut start) = (Vec::new(), 0);
        for alike in order.chunk_by(|&a, &b| times[a] == times[b] && has_event[a] == has_event[b]) {
            if has_event[alike[0]] {
                ties.push(Tie { start, end: start + alike.len() });
            }
            start += alike.len();
        }
        Ok(Self { order, ties })
    }

    /// Each event's row, its ties, and the share of those that Efron leaves in its risk set.
    fn terms(&self) -> impl Iterator<Item = (usize, Tie, f64)> {
        self.ties.iter().flat_map(move |&tie| {
            let share = move |at: usize| (at + 1 - tie.start) as f64 / (tie.end - tie.start) as f64;
            (tie.start..tie.end).map(move |at| (self.order[at], tie, share(at)))
        })
    }

    /// The sum of `value` over each event's risk set.
    fn sums(&self, value: impl Fn(usize) -> f64) -> impl Iterator<Item = f64> {
        let mut totals = vec![0.0];
        self.order.iter().for_each(|&row| totals.push(totals[totals.len() - 1] + value(row)));
        self.terms()
            .map(move |(_, tie, share)| totals[tie.start] + share * (totals[tie.end] - totals[tie.start]))
    }

    /// Each event's term counts by its row's entry in `weights`, if there are any.
    pub fn hazards(&self, linear: &[f64], weights: Option<&[f64]>) -> Hazards {
        let top = linear.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        // The floor keeps a risk set from being empty where the likelihood has no maximum.
        let risks: Vec<f64> = linear.iter().map(|value| (value - top).max(-600.0).exp()).collect();
        let (mut increments, mut steps) = (vec![0.0; linear.len()], vec![0.0; linear.len() + 1]);
        let mut log_likelihood = 0.0;
        for ((row, tie, share), at_risk) in self.terms().zip(self.sums(|row| risks[row])) {
            let weight = weights.map_or(1.0, |weights| weights[row]);
            log_likelihood += weight * (linear[row] - top - at_risk.ln());
            increments[row] = at_risk.recip();
            steps[tie.start] += weight * (1.0 - share) / at_risk;
            steps[tie.end] += weight * share / at_risk;
        }
        let (mut expected, mut cumulative) = (vec![0.0; linear.len()], 0.0);
        for (&row, step) in self.order.iter().zip(&steps[1..]).rev() {
            cumulative += step;
            expected[row] = risks[row] * cumulative;
        }
        Hazards { log_likelihood, expected, increments, risks }
    }

    pub fn score_and_information(
        &self,
        columns: &DMatrix<f64>,
        linear: &[f64],
        weights: Option<&[f64]>,
    ) -> (DVector<f64>, DMatrix<f64>) {
        self.derivatives(columns, &self.hazards(linear, weights), weights)
    }

    pub fn derivatives(
        &self,
        columns: &DMatrix<f64>,
        hazards: &Hazards,
        weights: Option<&[f64]>,
    ) -> (DVector<f64>, DMatrix<f64>) {
        let events: Vec<usize> = self.terms().map(|term| term.0).collect();
        let of_events = DVector::from_iterator(
            events.len(),
            events.iter().map(|&row| weights.map_or(1.0, |weights| weights[row])),
        );
        let mut means = DMatrix::zeros(events.len(), columns.ncols());
        for (column, mut means) in columns.column_iter().zip(means.column_iter_mut()) {
            let sums = self.sums(|row| hazards.risks[row] * column[row]);
            for ((mean, sum), &row) in means.iter_mut().zip(sums).zip(&events) {
                *mean = sum * hazards.increments[row];
            }
        }
        let score = (columns.select_rows(&events) - &means).tr_mul(&of_events);
        let expected = DVector::from_column_slice(&hazards.expected);
        (score, weighted_cross_products(columns, &expected) - weighted_cross_products(&means, &of_events))
    }
}
