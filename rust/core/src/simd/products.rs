//! Sums of products of columns, in register tiles. Gradients and Hessians are both made of these.

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::cholesky::triangle;
use super::lanes::{Columns, LANES, Lanes, parts, splat};

/// The most left-hand columns that one call takes.
pub const TILE: usize = 4;

/// Calls `$body` with `$count`, which is 1 to [`TILE`], as the constant `$name`.
macro_rules! with_tile {
    ($count:expr, $name:ident => $body:expr) => {
        with_tile!($count, $name => $body, 1 2 3)
    };
    ($count:expr, $name:ident => $body:expr, $($size:literal)+) => {
        match $count {
            $($size => {
                const $name: usize = $size;
                $body
            })+
            _ => {
                const $name: usize = $crate::simd::products::TILE;
                $body
            }
        }
    };
}
pub(crate) use with_tile;

/// Where a sum goes. It arrives with its lanes apart: they are rows of one fold, or different folds.
pub trait Sink<S: Simd> {
    fn take(&mut self, left: usize, right: usize, sum: f32x16<S>);
}

/// `A` left columns against `B` right ones from `from`. With `LOWER`, only the lower triangle.
#[inline(always)]
fn tile<S: Simd, const A: usize, const B: usize, const LOWER: bool>(
    simd: S,
    left: &[Lanes],
    right: Columns,
    from: usize,
    sink: &mut impl Sink<S>,
) {
    let left = &left.as_chunks::<A>().0[..right.len];
    let mut columns = [&[] as &[Lanes]; B];
    for (b, column) in columns.iter_mut().enumerate() {
        *column = right.get(from + b);
    }
    let mut totals = [[Lanes::default(); B]; A];
    for part in parts::<S>() {
        let mut sums = [[S::f32s::splat(simd, 0.0); B]; A];
        for (unit, factors) in left.iter().enumerate() {
            for b in 0..B {
                let value = columns[b][unit].load_part(simd, part);
                for a in if LOWER { b } else { 0 }..A {
                    sums[a][b] = factors[a].load_part(simd, part).mul_add_precise(value, sums[a][b]);
                }
            }
        }
        for a in 0..A {
            for b in 0..B {
                totals[a][b].store_part::<S>(part, sums[a][b]);
            }
        }
    }
    for (a, row) in totals.iter().enumerate() {
        for (b, total) in row.iter().enumerate().take(if LOWER { a + 1 } else { B }) {
            sink.take(a, from + b, total.load(simd));
        }
    }
}

/// Each of `A` interleaved left columns against every right column.
#[simd]
pub fn all_products<S: Simd, const A: usize>(
    simd: S,
    left: &[Lanes],
    right: Columns,
    sink: &mut impl Sink<S>,
) {
    // Sixteen sums need the 32 registers of AVX-512 or NEON.
    let width = if cfg!(target_arch = "aarch64") || S::f32s::LEN == 16 || A < 3 { TILE } else { 2 };
    let mut from = 0;
    while from < right.count() {
        let count = width.min(right.count() - from);
        with_tile!(count, B => tile::<S, A, B, false>(simd, left, right, from, sink));
        from += count;
    }
}

/// Numbers the left columns of one tile from the start of the whole matrix.
struct Offset<'a, K>(usize, &'a mut K);

impl<S: Simd, K: Sink<S>> Sink<S> for Offset<'_, K> {
    #[inline(always)]
    fn take(&mut self, left: usize, right: usize, sum: f32x16<S>) {
        self.1.take(self.0 + left, right, sum);
    }
}

#[inline(always)]
fn weighted_band<S: Simd, const A: usize>(
    simd: S,
    columns: Columns,
    weights: &[Lanes],
    from: usize,
    scratch: &mut [Lanes],
    sink: &mut impl Sink<S>,
) {
    for a in 0..A {
        let rows = scratch.as_chunks_mut::<A>().0.iter_mut().zip(columns.get(from + a)).zip(weights);
        for ((weighted, value), weight) in rows {
            weighted[a].store(value.load(simd) * weight.load(simd));
        }
    }
    let mut sink = Offset(from, sink);
    all_products::<S, A>(simd, scratch, columns.first(from), &mut sink);
    tile::<S, A, A, true>(simd, scratch, columns, from, &mut sink);
}

/// The lower triangle of X'WX, from row `first` on. `scratch` holds [`TILE`] columns.
#[simd]
pub fn weighted_products<S: Simd>(
    simd: S,
    columns: Columns,
    first: usize,
    weights: &[Lanes],
    scratch: &mut [Lanes],
    sink: &mut impl Sink<S>,
) {
    for from in (first..columns.count()).step_by(TILE) {
        with_tile!(columns.count() - from, A => weighted_band::<S, A>(simd, columns, weights, from, scratch, sink));
    }
}

/// The weighted sum of some columns, with other weights in each lane.
#[simd]
pub fn lane_sums<S: Simd>(simd: S, columns: Columns, coefficients: &[Lanes], sums: &mut [Lanes]) {
    let (tiles, rest) = sums.as_chunks_mut::<TILE>();
    for (index, tile) in tiles.iter_mut().enumerate() {
        sum_tile(simd, columns, coefficients, index * TILE, tile);
    }
    for (unit, sum) in (tiles.len() * TILE..).zip(rest) {
        sum_tile(simd, columns, coefficients, unit, std::array::from_mut(sum));
    }
}

/// `R` of those sums from unit `from`, which stay in registers until they are complete.
#[inline(always)]
fn sum_tile<S: Simd, const R: usize>(
    simd: S,
    columns: Columns,
    coefficients: &[Lanes],
    from: usize,
    tile: &mut [Lanes; R],
) {
    let mut sums = [splat(simd, 0.0); R];
    for (start, coefficient) in columns.starts.iter().zip(coefficients) {
        let (values, coefficient) = (&columns.data[start + from..][..R], coefficient.load(simd));
        for r in 0..R {
            sums[r] = values[r].load(simd).mul_add_precise(coefficient, sums[r]);
        }
    }
    for r in 0..R {
        tile[r].store(sums[r]);
    }
}

/// Adds up the lanes of each sum and files it in its fold's lane.
pub struct ToFolds<'a>(pub &'a [usize], pub &'a mut [Lanes]);

impl<S: Simd> Sink<S> for ToFolds<'_> {
    #[inline(always)]
    fn take(&mut self, fold: usize, column: usize, sum: f32x16<S>) {
        self.1[column].0[self.0[fold] % LANES] = sum.reduce_sum();
    }
}

/// Adds up the lanes of each sum and files it in one lane of a triangle.
pub struct ToTriangle<'a>(pub usize, pub &'a mut [Lanes]);

impl<S: Simd> Sink<S> for ToTriangle<'_> {
    #[inline(always)]
    fn take(&mut self, row: usize, column: usize, sum: f32x16<S>) {
        self.1[triangle(row) + column].0[self.0 % LANES] = sum.reduce_sum();
    }
}

/// Subtracts each sum, lane by lane, from a triangle. One left column makes that a vector.
pub struct Subtract<'a>(pub &'a mut [Lanes]);

impl<S: Simd> Sink<S> for Subtract<'_> {
    #[inline(always)]
    fn take(&mut self, row: usize, column: usize, sum: f32x16<S>) {
        let entry = &mut self.0[triangle(row) + column];
        entry.store(entry.load(sum.simd) - sum);
    }
}
