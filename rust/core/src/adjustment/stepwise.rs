//! Stepwise linear regression by partial F-tests, in the order of MATLAB's `stepwisefit`.
//!
//! Only the cross products of entered columns are formed, so a step costs one pass over the rows.

use super::Rows;

/// A standardised column with less variance left than this is constant or collinear.
const SPENT: f64 = 1e-9;

/// The F statistics that a column must exceed to enter, and reach to stay, by residual degrees of freedom.
#[derive(Clone, Copy)]
pub struct Thresholds<'a> {
    pub enter: &'a [f64],
    pub stay: &'a [f64],
}

#[derive(Clone, Copy)]
pub struct Step {
    pub column: usize,
    pub entered: bool,
    pub f: f64,
    pub degrees: usize,
}

/// The state of one selection. Reusing it spares allocation.
#[derive(Default)]
pub struct Stepwise {
    pub chosen: Vec<usize>,
    pub steps: Vec<Step>,
    weights: Vec<f64>,
    means: Vec<f64>,
    /// Each column's sum of squares, and of products with the label, before any is chosen.
    initial: [Vec<f64>; 2],
    /// The same, less what the chosen columns explain.
    squares: Vec<f64>,
    products: Vec<f64>,
    residual: f64,
    /// A row of the Cholesky factor, over all columns, for each chosen one; and the label's entry in it.
    factors: Vec<f64>,
    label_factors: Vec<f64>,
}

impl Stepwise {
    fn restart(&mut self, total: f64) {
        self.squares.clone_from(&self.initial[0]);
        self.products.clone_from(&self.initial[1]);
        self.residual = total;
        self.chosen.clear();
        self.factors.clear();
        self.label_factors.clear();
    }

    #[inline(always)]
    fn enter(&mut self, data: &Rows, rows: &[u32], column: usize) {
        let mean = self.means[column];
        self.weights.resize(rows.len(), 0.0);
        self.weights.iter_mut().zip(rows).for_each(|(weight, &row)| *weight = data.row(row)[column] - mean);
        data.append_sums(rows, &self.weights, |value, weight| value * weight, &mut self.factors);
        let (earlier, own) = self.factors.split_at_mut(self.chosen.len() * data.width);
        for factor in earlier.chunks_exact(data.width) {
            own.iter_mut().zip(factor).for_each(|(entry, other)| *entry -= factor[column] * other);
        }
        let scale = self.squares[column].sqrt().recip();
        let label = self.products[column] * scale;
        for ((entry, square), product) in own.iter_mut().zip(&mut self.squares).zip(&mut self.products) {
            *entry *= scale;
            *square -= *entry * *entry;
            *product -= *entry * label;
        }
        self.squares[column] = 0.0;
        self.residual = (self.residual - label * label).max(0.0);
        self.label_factors.push(label);
        self.chosen.push(column);
    }

    /// The column that would lower the residual most, and by how much. A tie goes to the first.
    #[inline(always)]
    fn strongest(&self, rows: usize) -> Option<(usize, f64)> {
        let mut best = None;
        for (column, (&square, product)) in self.squares.iter().zip(&self.products).enumerate() {
            let to_beat = best.map_or(0.0, |(_, gain)| gain * (1.0 + 1e-10));
            if square > SPENT * rows as f64 && product * product > to_beat * square {
                best = Some((column, product * product / square));
            }
        }
        best
    }

    /// The place of the chosen column whose loss would raise the residual least, and by how much.
    fn weakest(&mut self) -> Option<(usize, f64)> {
        let (width, count) = (self.squares.len(), self.chosen.len());
        let losses = (0..count).map(|place| {
            // One column of the factor's inverse gives this slope and its variance.
            self.weights.clear();
            for row in place..count {
                let entry = |earlier: usize| self.factors[earlier * width + self.chosen[row]];
                let known: f64 =
                    (place..).zip(&self.weights).map(|(earlier, value)| entry(earlier) * value).sum();
                let solved = (f64::from(row == place) - known) / entry(row);
                self.weights.push(solved);
            }
            let slope: f64 = self.weights.iter().zip(&self.label_factors[place..]).map(|(a, b)| a * b).sum();
            (place, slope * slope / self.weights.iter().map(|value| value * value).sum::<f64>())
        });
        losses.min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Selects among the standardised columns of `data`, on `rows`. `thresholds` must cover their count.
    #[inline(always)]
    pub fn select(&mut self, data: &Rows, response: &[f64], rows: &[u32], thresholds: Thresholds) {
        let count = rows.len() as f64;
        let mean = rows.iter().map(|&row| response[row as usize]).sum::<f64>() / count;
        self.weights.clear();
        self.weights.extend(rows.iter().map(|&row| response[row as usize] - mean));
        let total = self.weights.iter().map(|value| value * value).sum();
        let [squares, products] = &mut self.initial;
        [&mut self.means, &mut *squares, &mut *products].into_iter().for_each(Vec::clear);
        data.append_sums(rows, &self.weights, |value, _| value, &mut self.means);
        data.append_sums(rows, &self.weights, |value, _| value * value, squares);
        data.append_sums(rows, &self.weights, |value, label| value * label, products);
        for (mean, square) in self.means.iter_mut().zip(squares) {
            *mean /= count;
            *square -= count * *mean * *mean;
        }
        self.restart(total);
        self.steps.clear();

        while self.steps.len() < 4 * data.width && self.residual > SPENT * total {
            let degrees = rows.len() - self.chosen.len() - 1;
            if let Some((column, gain)) = self.strongest(rows.len()).filter(|_| degrees > 1) {
                let f = gain * (degrees - 1) as f64 / (self.residual - gain).max(0.0);
                if f > thresholds.enter[degrees - 1] {
                    self.steps.push(Step { column, entered: true, f, degrees: degrees - 1 });
                    self.enter(data, rows, column);
                    continue;
                }
            }
            let Some((place, loss)) = self.weakest() else { return };
            let f = loss * degrees as f64 / self.residual;
            if f >= thresholds.stay[degrees] {
                return;
            }
            // Removals are rare, so the factor is simply rebuilt.
            let mut kept = self.chosen.clone();
            self.steps.push(Step { column: kept.remove(place), entered: false, f, degrees });
            self.restart(total);
            kept.into_iter().for_each(|column| self.enter(data, rows, column));
        }
    }
}
