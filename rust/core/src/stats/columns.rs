//! Summaries of one column, in which a gap is NaN. Every outer fold needs them for every feature.

/// Enough separate totals for the compiler to use vectors. Their number is fixed, and so is the rounding.
const TOTALS: usize = 8;

#[inline(always)]
fn fold(column: &[f64], start: f64, add: impl Fn(f64, f64) -> f64) -> [f64; TOTALS] {
    let mut totals = [start; TOTALS];
    let (chunks, rest) = column.as_chunks::<TOTALS>();
    for chunk in chunks {
        for (total, &value) in totals.iter_mut().zip(chunk) {
            *total = add(*total, value);
        }
    }
    for (total, &value) in totals.iter_mut().zip(rest) {
        *total = add(*total, value);
    }
    totals
}

#[inline(always)]
fn sum(column: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    fold(column, 0.0, |total, value| total + term(value)).iter().sum()
}

/// How many values equal `wanted`.
pub fn count_of(column: &[f64], wanted: f64) -> f64 {
    sum(column, |value| if value == wanted { 1.0 } else { 0.0 })
}

pub fn count_known(column: &[f64]) -> f64 {
    sum(column, |value| if value.is_nan() { 0.0 } else { 1.0 })
}

#[inline(always)]
fn mean_of_known(column: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    sum(column, |value| if value.is_nan() { 0.0 } else { term(value) }) / count_known(column).max(1.0)
}

/// It is 0 where there is no value.
pub fn known_mean(column: &[f64]) -> f64 {
    mean_of_known(column, |value| value)
}

/// It is 0 where the values do not vary.
pub fn absolute_skewness(column: &[f64]) -> f64 {
    let (mean, range) = (known_mean(column), known_range(column));
    if range < f64::MIN_POSITIVE {
        return 0.0;
    }
    // In units of the range, cubes can neither overflow nor vanish.
    let unit = range.recip();
    let variance = mean_of_known(column, |value| ((value - mean) * unit).powi(2));
    mean_of_known(column, |value| ((value - mean) * unit).powi(3)).abs() / variance.powf(1.5)
}

/// The lowest and highest values. Without any, the first is above the second.
pub fn ends(column: &[f64]) -> (f64, f64) {
    let lows = fold(column, f64::INFINITY, |low, value| if value < low { value } else { low });
    let highs = fold(column, f64::NEG_INFINITY, |high, value| if value > high { value } else { high });
    (lows.into_iter().fold(f64::INFINITY, f64::min), highs.into_iter().fold(f64::NEG_INFINITY, f64::max))
}

/// It is 0 where there is no value.
pub fn known_range(column: &[f64]) -> f64 {
    let (low, high) = ends(column);
    (high - low).max(0.0)
}

/// Appends the column with mean 0 and SD 1, and returns its mean and SD. A constant one becomes zeros.
pub fn standardise(column: &[f64], target: &mut Vec<f64>) -> (f64, f64) {
    let (origin, count) = (column.first().copied().unwrap_or(0.0), column.len() as f64);
    let mean = sum(column, |value| value - origin) / count;
    // Squares are taken in units of the range, where they can neither overflow nor vanish.
    let range = known_range(column);
    let is_constant = range < f64::MIN_POSITIVE;
    let unit = if is_constant { 0.0 } else { range.recip() };
    let spread = (sum(column, |value| ((value - origin - mean) * unit).powi(2)) / count).sqrt();
    let scale = if is_constant { 0.0 } else { spread.recip() };
    target.extend(column.iter().map(|value| (value - origin - mean) * unit * scale));
    (origin + mean, spread * range)
}

pub fn fill_gaps(column: &[f64], fill: f64, target: &mut Vec<f64>) {
    target.extend(column.iter().map(|&value| if value.is_nan() { fill } else { value }));
}
