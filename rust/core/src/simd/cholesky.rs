//! Cholesky's method for sixteen small matrices at once, each a packed lower triangle.

use fearless_simd::{f32x16, mask32x16, prelude::*};
use fearless_simd_macros::simd;

use super::lanes::{Lanes, add_scaled, dot, splat, with_size};

/// Where row `row` of a packed lower triangle starts; also the size of a triangle with that many rows.
#[inline(always)]
pub const fn triangle(row: usize) -> usize {
    row * (row + 1) / 2
}

/// Factors `matrix` plus `ridge` on every diagonal entry but the intercept's, which is the first.
///
/// The factor's diagonal is stored inverted. Returns the lanes in which rounding, or an approximate
/// matrix, left a pivot too small to trust; theirs is the factor of a matrix with a larger diagonal.
#[simd]
pub fn factor<S: Simd>(
    simd: S,
    size: usize,
    matrix: &[Lanes],
    ridge: f32,
    lower: &mut [Lanes],
) -> mask32x16<S> {
    with_size!(size, N => factor_inline(simd, N, matrix, ridge, lower), _ => factor_inline(simd, size, matrix, ridge, lower))
}

#[inline(always)]
fn factor_inline<S: Simd>(
    simd: S,
    size: usize,
    matrix: &[Lanes],
    ridge: f32,
    lower: &mut [Lanes],
) -> mask32x16<S> {
    let (matrix, lower) = (&matrix[..triangle(size)], &mut lower[..triangle(size)]);
    let mut doubtful = mask32x16::splat(simd, false);
    for column in 0..size {
        let (above, below) = lower.split_at_mut(triangle(column + 1));
        let (inverse, known) = above[triangle(column)..].split_last_mut().expect("a row has a diagonal");
        let diagonal = matrix[triangle(column) + column].load(simd);
        let pivot = diagonal - dot(simd, known, known) + if column == 0 { 0.0 } else { ridge };
        let floor = (diagonal * 1e-6).max(if column == 0 { 1e-5 } else { 0.5 * ridge });
        let sound = pivot.simd_ge(floor);
        doubtful |= !sound;
        let scale = splat(simd, 1.0) / sound.select(pivot, floor).sqrt();
        inverse.store(scale);
        // An aliased column is cut loose from the later ones, or its error would grow through them.
        let scale = sound.select(scale, splat(simd, 0.0));
        for row in column + 1..size {
            let entries = &mut below[triangle(row) - triangle(column + 1)..][..=column];
            let rest = matrix[triangle(row) + column].load(simd) - dot(simd, entries, known);
            entries[column].store(rest * scale);
        }
    }
    doubtful
}

/// Replaces `vector` by the solution of the factored system.
#[inline(always)]
pub fn solve<S: Simd>(simd: S, lower: &[Lanes], vector: &mut [Lanes]) {
    let lower = &lower[..triangle(vector.len())];
    for row in 0..vector.len() {
        let entries = &lower[triangle(row)..][..=row];
        let rest = vector[row].load(simd) - dot(simd, &entries[..row], vector);
        vector[row].store(rest * entries[row].load(simd));
    }
    for row in (0..vector.len()).rev() {
        let entries = &lower[triangle(row)..][..=row];
        let solved = vector[row].load(simd) * entries[row].load(simd);
        vector[row].store(solved);
        add_scaled(simd, &mut vector[..row], -solved, entries);
    }
}

/// The squared length of the slopes, in the metric of the factored matrix with the intercept free.
#[inline(always)]
pub fn slope_length<S: Simd>(simd: S, lower: &[Lanes], vector: &[Lanes]) -> f32x16<S> {
    let mut total = splat(simd, 0.0);
    for column in 1..vector.len() {
        let mut sum = vector[column].load(simd) / lower[triangle(column) + column].load(simd);
        for row in column + 1..vector.len() {
            sum = lower[triangle(row) + column].load(simd).mul_add_precise(vector[row].load(simd), sum);
        }
        total = sum.mul_add_precise(sum, total);
    }
    total
}
