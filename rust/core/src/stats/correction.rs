//! Least squares of a measurement on the nuisances, in reference rows only.

use nalgebra::{DMatrix, DVector};

use super::columns::{count_known, count_of, ends, known_mean};
use crate::Result;
use crate::cohort::{Table, mean_and_spread};
use crate::error::require;

/// Directions of the standardised terms with less variance than this are aliased, and get no slope.
const ALIASED: f64 = 1e-11;
/// A column that keeps less than this share of its spread was a function of the nuisances.
pub const EXPLAINED: f64 = 1e-7;

/// A column is nearly constant if this share of the reference rows has its lowest value, or its highest.
const NEARLY_ALL: f64 = 0.9;
const MOST_ROUNDS: i32 = 10;
const TOLERANCE: f64 = 1e-3;
const GROUP: usize = 4;

/// A row and the number of times it counts. A negative count takes the row out of a sum.
pub type Counted = (u32, f64);

/// An intercept and the nuisances, standardised on the reference rows.
pub struct Terms {
    /// One matrix column for each row of the cohort.
    values: DMatrix<f64>,
    /// The same, [`GROUP`] terms at a time for all rows, so that the loops over terms have a fixed length.
    groups: Vec<[f64; GROUP]>,
    centres: Vec<f64>,
    scales: Vec<f64>,
}

impl Terms {
    pub fn new(nuisances: Table, reference: &[Counted]) -> Self {
        let (centres, scales): (Vec<f64>, Vec<f64>) = nuisances
            .columns()
            .map(|column| mean_and_spread(reference.iter().map(|&(row, _)| column[row as usize])))
            .map(|(mean, spread)| (mean, if spread > 0.0 { spread.recip() } else { 0.0 }))
            .unzip();
        let values = DMatrix::from_fn(nuisances.width() + 1, nuisances.rows(), |term, row| match term {
            0 => 1.0,
            _ => (nuisances.column(term - 1)[row] - centres[term - 1]) * scales[term - 1],
        });
        let group_of = |first: usize, row: usize| {
            std::array::from_fn(|at| values.get((first + at, row)).copied().unwrap_or(0.0))
        };
        let firsts = (0..values.nrows()).step_by(GROUP);
        let groups =
            firsts.flat_map(|first| (0..values.ncols()).map(move |row| group_of(first, row))).collect();
        Self { values, groups, centres, scales }
    }

    pub fn count(&self) -> usize {
        self.values.nrows()
    }

    pub fn of_row(&self, row: u32) -> &[f64] {
        &self.values.as_slice()[row as usize * self.count()..][..self.count()]
    }

    pub fn cross_products(&self, rows: &[Counted]) -> DMatrix<f64> {
        let mut sums = DMatrix::zeros(self.count(), self.count());
        for &(row, count) in rows {
            let terms = self.of_row(row);
            for (column, term) in sums.as_mut_slice().chunks_exact_mut(terms.len()).zip(terms) {
                column.iter_mut().zip(terms).for_each(|(sum, other)| *sum += count * term * other);
            }
        }
        sums
    }

    /// Adds the products of each term with `column - origin` to `sums`. Gaps add nothing.
    pub fn add_moments(&self, column: &[f64], origin: f64, rows: &[Counted], sums: &mut DVector<f64>) {
        for (group, sums) in self.groups.chunks_exact(column.len()).zip(sums.as_mut_slice().chunks_mut(GROUP))
        {
            let mut totals = [0.0; GROUP];
            for &(row, count) in rows {
                let value = count * (column[row as usize] - origin);
                let value = if value.is_nan() { 0.0 } else { value };
                totals.iter_mut().zip(group[row as usize]).for_each(|(total, term)| *total += value * term);
            }
            sums.iter_mut().zip(totals).for_each(|(sum, total)| *sum += total);
        }
    }

    /// Subtracts from `values`, which belong to `rows`, what `fitted` expects of them.
    pub fn remove(&self, fitted: &DVector<f64>, rows: &[u32], values: &mut [f64]) {
        for (group, own) in self.groups.chunks_exact(self.values.ncols()).zip(fitted.as_slice().chunks(GROUP))
        {
            let slopes: [f64; GROUP] = std::array::from_fn(|at| own.get(at).copied().unwrap_or(0.0));
            for (value, &row) in values.iter_mut().zip(rows) {
                let [a, b, c, d] = group[row as usize];
                *value -= (a * slopes[0] + c * slopes[2]) + (b * slopes[1] + d * slopes[3]);
            }
        }
    }
}

/// The matrix that turns a column's moments into its intercept and slopes.
///
/// It gives the shortest slopes that fit, so a level that these rows lack gets the average effect.
pub fn solver(cross_products: &DMatrix<f64>) -> DMatrix<f64> {
    let (count, terms) = (cross_products[(0, 0)], cross_products.nrows());
    // Each column of `centring` is one nuisance less its mean, written in the original terms.
    let mut centring = DMatrix::identity(terms, terms);
    centring.set_row(0, &(cross_products.row(0) / -count));
    centring[(0, 0)] = 0.0;
    let mut spectrum = (centring.transpose() * cross_products * &centring).symmetric_eigen();
    spectrum.eigenvalues.apply(|value| *value = if *value > ALIASED * count { value.recip() } else { 0.0 });
    let mut solver = &centring * spectrum.recompose() * centring.transpose();
    solver[(0, 0)] += count.recip();
    solver
}

/// A fitted correction: a column's expected value is `levels + (nuisances - centres) * slopes`.
pub struct Correction {
    pub centres: Vec<f64>,
    pub levels: Vec<f64>,
    /// The slopes of the first column, then those of the second, and so on.
    pub slopes: Vec<f64>,
}

/// The intercept and slopes of a column less `origin`, from the `rows` at which it is known.
///
/// Gaps are refilled with what the last round expects. The rounds approach least squares on the known
/// values, and stop short of it only for a nearly empty column, whose slopes are thereby shrunk.
fn fit_known(
    terms: &Terms,
    solver: &DMatrix<f64>,
    column: &[f64],
    origin: f64,
    rows: &[Counted],
) -> DVector<f64> {
    let gaps: Vec<Counted> = rows.iter().copied().filter(|row| column[row.0 as usize].is_nan()).collect();
    let mut moments = DVector::zeros(terms.count());
    terms.add_moments(column, origin, rows, &mut moments);
    let (of_gaps, missing) = (terms.cross_products(&gaps), gaps.len() as f64 / rows.len() as f64);
    let mut fitted = DVector::zeros(terms.count());
    fitted[0] = moments[0] / (rows.len() - gaps.len()).max(1) as f64;
    for round in 0..MOST_ROUNDS {
        if missing.powi(round) <= TOLERANCE {
            break;
        }
        fitted = solver * (&moments + &of_gaps * fitted);
    }
    fitted
}

/// Correction would turn a rare level into a copy of age.
fn is_nearly_constant(column: &[f64], rows: &[Counted]) -> bool {
    let values: Vec<f64> = rows.iter().map(|row| column[row.0 as usize]).collect();
    let (low, high) = ends(&values);
    count_of(&values, low).max(count_of(&values, high)) >= NEARLY_ALL * count_known(&values)
}

impl Correction {
    /// The columns may have gaps.
    pub fn fit<'a>(
        columns: impl Iterator<Item = &'a [f64]>,
        nuisances: Table,
        reference: &[bool],
        spares_rare_levels: bool,
    ) -> Result<Self> {
        require!(nuisances.rows() == reference.len(), "the rows do not match");
        let rows: Vec<Counted> = (0..).zip(reference).filter(|row| *row.1).map(|row| (row.0, 1.0)).collect();
        require!(!rows.is_empty(), "there are no reference rows to fit the correction on");
        let terms = Terms::new(nuisances, &rows);
        let solver = solver(&terms.cross_products(&rows));
        let (mut levels, mut slopes) = (Vec::new(), Vec::new());
        for column in columns {
            require!(column.len() == reference.len(), "the rows do not match");
            let first_known = rows.iter().map(|row| column[row.0 as usize]).find(|value| !value.is_nan());
            let origin = first_known.unwrap_or_else(|| known_mean(column));
            let mut fitted = fit_known(&terms, &solver, column, origin, &rows);
            levels.push(origin + fitted[0]);
            if spares_rare_levels && is_nearly_constant(column, &rows) {
                fitted.fill(0.0);
            }
            slopes.extend(fitted.iter().skip(1).zip(&terms.scales).map(|(slope, scale)| slope * scale));
        }
        Ok(Self { centres: terms.centres, levels, slopes })
    }
}
