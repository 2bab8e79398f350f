//! The paper's classifier: stepwise selection, then SMOTE, then least squares on the label.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use nalgebra::{DMatrix, DVector};

use super::smote::Smote;
use super::stepwise::{Stepwise, Thresholds};
use super::{BAND, Rows};
use crate::random::Random;

/// Predicts the label on a scale of 0 to 1. With no column, it predicts the larger class.
pub struct Line {
    pub columns: Vec<usize>,
    /// The slopes, and then the intercept.
    coefficients: DVector<f64>,
}

impl Line {
    pub fn calls_case(&self, row: &[f64]) -> bool {
        let values = self.columns.iter().map(|&column| row[column]).chain([1.0]);
        // Whole-number features can predict exactly one half, which rounding must not decide.
        values.zip(&self.coefficients).map(|(value, slope)| value * slope).sum::<f64>() > 0.5 + 1e-9
    }
}

#[derive(Default)]
pub struct Fitter {
    stepwise: Stepwise,
    smote: Smote,
    values: Vec<f64>,
    labels: Vec<bool>,
}

impl Fitter {
    /// Without `random` there is no SMOTE. It follows selection, since synthetic rows would inflate F.
    ///
    /// The loops are plain ones that the compiler widens, in a fixed order, so every width gives one result.
    #[simd]
    pub fn fit<S: Simd>(
        &mut self,
        _: S,
        data: &Rows,
        labels: &[f64],
        rows: &[u32],
        thresholds: Thresholds,
        random: Option<Random>,
    ) -> Line {
        self.stepwise.select(data, labels, rows, thresholds);
        let columns = self.stepwise.chosen.clone();
        self.labels.clear();
        self.labels.extend(rows.iter().map(|&row| labels[row as usize] > 0.5));
        self.values.clear();
        for &row in rows {
            let row = data.row(row);
            self.values.extend(columns.iter().map(|&column| row[column]));
            self.values.push(1.0);
        }
        if let Some(mut random) = random.filter(|_| !columns.is_empty()) {
            self.smote.balance(&mut self.values, &mut self.labels, &mut random);
        }
        let size = columns.len() + 1;
        let (mut products, mut coefficients) = (DMatrix::zeros(size, size), DVector::zeros(size));
        // Rows are read a whole band at a time, past their ends; the surplus sums are dropped.
        let count = self.labels.len();
        self.values.extend([0.0; BAND]);
        for (at, sums) in products.as_mut_slice().chunks_exact_mut(size).enumerate() {
            for from in (at..size).step_by(BAND) {
                let mut totals = [0.0; BAND];
                for start in (0..count).map(|row| row * size) {
                    let (own, band) = (self.values[start + at], &self.values[start + from..][..BAND]);
                    totals.iter_mut().zip(band).for_each(|(total, value)| *total += own * value);
                }
                sums[from..].iter_mut().zip(totals).for_each(|(sum, total)| *sum = total);
            }
        }
        for (row, _) in self.values.chunks_exact(size).zip(&self.labels).filter(|row| *row.1) {
            coefficients.as_mut_slice().iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
        }
        // Selection admits no collinear column, so the lower triangle is that of a definite matrix.
        nalgebra::Cholesky::new_unchecked(products).solve_mut(&mut coefficients);
        Line { columns, coefficients }
    }
}
