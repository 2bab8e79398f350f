//! Guesses which candidate would add most to a panel, by least squares on the search's own rows.
//!
//! A guess costs far less than a score, and only sets the order in which panels are tried.

use std::ops::Range;

use nalgebra::{DVector, DVectorView};
use rustc_hash::FxHashMap;

use crate::cohort::Table;

/// On a wider table only this many candidates, the strongest alone, are ever suggested.
const MOST_SUGGESTED: usize = 1000;
const MOST_REMEMBERED: usize = 4000;
/// Added to each variance, so that a near copy of a member does not look promising by rounding.
const RIDGE: f64 = 0.01;

/// Standardised columns, what they are to explain, and the columns that each feature owns.
#[derive(Clone, Copy)]
pub struct Screening<'a> {
    pub columns: Table<'a>,
    pub response: &'a [f64],
    pub bounds: &'a [u32],
}

impl<'a> Screening<'a> {
    fn columns_of(&self, feature: u32) -> Range<usize> {
        self.bounds[feature as usize] as usize..self.bounds[feature as usize + 1] as usize
    }

    fn column(&self, column: usize) -> DVectorView<'a, f64> {
        DVectorView::from_slice(self.columns.column(column), self.columns.rows())
    }
}

pub struct Guide<'a> {
    screening: Screening<'a>,
    features: &'a [u32],
    always: &'a [u32],
    /// The candidates that may be suggested, and where the columns of each lie in `columns`.
    suggested: Vec<(u32, Range<usize>)>,
    columns: Vec<usize>,
    response: DVector<f64>,
    /// The covariance of each of `columns` with the response.
    covariances: DVector<f64>,
    correlations: FxHashMap<usize, DVector<f64>>,
    rankings: FxHashMap<Box<[u32]>, Box<[u32]>>,
}

impl<'a> Guide<'a> {
    pub fn new(screening: Screening<'a>, features: &'a [u32], always: &'a [u32]) -> Self {
        let rows = screening.columns.rows();
        let response =
            DVector::from_iterator(rows, screening.response.iter().map(|value| value / rows as f64));
        let covariance = |column| screening.column(column).dot(&response);
        let mut candidates: Vec<u32> = (0..features.len() as u32).collect();
        if candidates.len() > MOST_SUGGESTED {
            let strength =
                |&feature: &u32| screening.columns_of(feature).map(|at| covariance(at).powi(2)).sum();
            let strengths: Vec<f64> = features.iter().map(strength).collect();
            candidates.sort_by(|&a, &b| strengths[b as usize].total_cmp(&strengths[a as usize]));
            candidates.truncate(MOST_SUGGESTED);
        }
        let (mut suggested, mut columns) = (Vec::new(), Vec::new());
        for candidate in candidates {
            let start = columns.len();
            columns.extend(screening.columns_of(features[candidate as usize]));
            suggested.push((candidate, start..columns.len()));
        }
        let covariances =
            DVector::from_iterator(columns.len(), columns.iter().map(|&column| covariance(column)));
        let (correlations, rankings) = Default::default();
        Self {
            screening,
            features,
            always,
            suggested,
            columns,
            response,
            covariances,
            correlations,
            rankings,
        }
    }

    /// The candidates outside `panel`, the most promising addition first.
    pub fn ranking(&mut self, panel: &[u32]) -> &[u32] {
        if !self.rankings.contains_key(panel) {
            if self.rankings.len() > MOST_REMEMBERED || self.correlations.len() > MOST_REMEMBERED {
                (self.correlations, self.rankings) = Default::default();
            }
            let gains = self.gains(panel);
            // A gain is not negative, so its bits sort as it does.
            let keyed = self.suggested.iter().filter(|(candidate, _)| !panel.contains(candidate)).map(
                |(candidate, own)| {
                    let gain = gains.as_slice()[own.clone()].iter().sum::<f64>() as f32;
                    u64::from(!gain.to_bits()) << 32 | u64::from(*candidate)
                },
            );
            let mut keys: Vec<u64> = keyed.collect();
            keys.sort_unstable();
            self.rankings.insert(panel.into(), keys.into_iter().map(|key| key as u32).collect());
        }
        &self.rankings[panel]
    }

    /// What each column would explain of the response beyond `panel`, by Cholesky's method.
    fn gains(&mut self, panel: &[u32]) -> DVector<f64> {
        let (screening, rows) = (self.screening, self.response.len() as f64);
        let features = self.always.iter().copied().chain(panel.iter().map(|&at| self.features[at as usize]));
        let members: Vec<usize> = features.flat_map(|feature| screening.columns_of(feature)).collect();
        let correlation = |a: usize, b: usize| screening.column(a).dot(&screening.column(b)) / rows;
        let (width, size) = (self.columns.len(), members.len());
        // Each vector holds the suggested columns, and then the members.
        let mut covariances = self.covariances.clone().resize_vertically(width + size, 0.0);
        for (at, &member) in members.iter().enumerate() {
            covariances[width + at] = screening.column(member).dot(&self.response);
        }
        let mut variances = DVector::repeat(width + size, 1.0 + RIDGE);
        let mut factors: Vec<DVector<f64>> = Vec::new();
        for (at, &member) in members.iter().enumerate() {
            let known = self.correlations.entry(member).or_insert_with(|| {
                DVector::from_iterator(width, self.columns.iter().map(|&column| correlation(member, column)))
            });
            let mut factor = known.clone().resize_vertically(width + size, 0.0);
            for (later, &other) in members.iter().enumerate().skip(at + 1) {
                factor[width + later] = correlation(member, other);
            }
            for earlier in &factors {
                factor.axpy(-earlier[width + at], earlier, 1.0);
            }
            let spread = variances[width + at].max(RIDGE).sqrt();
            factor /= spread;
            covariances.axpy(-covariances[width + at] / spread, &factor, 1.0);
            variances.zip_apply(&factor, |variance, share| *variance -= share * share);
            factors.push(factor);
        }
        covariances.zip_map(&variances, |covariance, variance| covariance * covariance / variance.max(RIDGE))
    }
}
