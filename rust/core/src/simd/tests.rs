//! Each primitive against a scalar twin in 64 bits, on every vector width of this processor.

use fearless_simd::{dispatch, f32x16, prelude::*};
use nalgebra::{DMatrix, DVector};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;

use super::VectorWidth;
use super::cholesky::{self, triangle};
use super::lanes::{Columns, LANES, Lanes, add_scaled, dot, set_lanes, splat};
use super::products::{Sink, TILE, all_products, weighted_products};
use crate::random::{Purpose, stream};

pub(crate) fn seeded() -> ProptestConfig {
    ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() }
}

/// Numbers from -1 to 1.
pub(crate) fn random_lanes(count: usize, seed: u64) -> Vec<Lanes> {
    let mut random = stream(seed, count, Purpose::Search);
    (0..count).map(|_| Lanes(std::array::from_fn(|_| random.random_range(-1.0..1.0)))).collect()
}

pub(crate) fn lane_of(values: &[Lanes], lane: usize) -> DVector<f64> {
    DVector::from_iterator(values.len(), values.iter().map(|value| f64::from(value.0[lane])))
}

/// Keeps every sum that it is given.
#[derive(Default)]
struct Collect(Vec<(usize, usize, [f32; LANES])>);

impl<S: Simd> Sink<S> for Collect {
    fn take(&mut self, left: usize, right: usize, sum: f32x16<S>) {
        self.0.push((left, right, sum.to_array()));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn dot_and_add_scaled_work_lane_by_lane(seed: u64, len in 1..40_usize) {
        let (left, right) = (random_lanes(len, seed), random_lanes(len, !seed));
        for width in VectorWidth::available() {
            let mut sum = left.clone();
            let product = dispatch!(width.level, simd => {
                add_scaled(simd, &mut sum, splat(simd, 0.5), &right);
                dot(simd, &left, &right).to_array()
            });
            for (lane, &product) in product.iter().enumerate() {
                let (a, b) = (lane_of(&left, lane), lane_of(&right, lane));
                prop_assert!((f64::from(product) - a.dot(&b)).abs() < 1e-5);
                prop_assert!((lane_of(&sum, lane) - (a + b / 2.0)).amax() < 1e-6);
            }
        }
    }

    #[test]
    fn set_lanes_lists_the_bits(bits: u16) {
        let expected: Vec<usize> = (0..LANES).filter(|lane| bits >> lane & 1 == 1).collect();
        prop_assert_eq!(set_lanes(u64::from(bits)).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn cholesky_solves_each_lane(seed: u64, size in 1..12_usize) {
        let (rows, right) = (random_lanes(3 * size * size + 5 * size, seed), random_lanes(size, !seed));
        let matrices: Vec<DMatrix<f64>> = (0..LANES)
            .map(|lane| DMatrix::from_column_slice(3 * size + 5, size, lane_of(&rows, lane).as_slice()))
            .map(|design| design.tr_mul(&design))
            .collect();
        let entries = (0..size).flat_map(|row| (0..=row).map(move |column| (row, column)));
        let packed: Vec<Lanes> =
            entries.map(|at| Lanes(std::array::from_fn(|lane| matrices[lane][at] as f32))).collect();
        for width in VectorWidth::available() {
            let (mut lower, mut solved) = (vec![Lanes::default(); triangle(size)], right.clone());
            let lengths = dispatch!(width.level, simd => {
                cholesky::factor(simd, size, &packed, 0.1, &mut lower);
                cholesky::solve(simd, &lower, &mut solved);
                cholesky::slope_length(simd, &lower, &right).to_array()
            });
            for (lane, matrix) in matrices.iter().enumerate() {
                let mut ridged = matrix + DMatrix::identity(size, size) * 0.1;
                ridged[(0, 0)] = matrix[(0, 0)];
                let (factor, vector) = (ridged.cholesky().unwrap(), lane_of(&right, lane));
                prop_assert!((lane_of(&solved, lane) - factor.solve(&vector)).amax() < 1e-4);
                let length = factor.l().tr_mul(&vector).rows(1, size - 1).norm_squared();
                prop_assert!((f64::from(lengths[lane]) - length).abs() < 1e-4 * (1.0 + length));
            }
        }
    }

    #[test]
    fn products_are_sums_over_the_units(seed: u64, len in 1..20_usize, count in 1..11_usize) {
        let (data, weights) = (random_lanes(len * count, seed), random_lanes(len, !seed));
        let starts: Vec<usize> = (0..count).map(|column| column * len).collect();
        let columns = Columns { data: &data, starts: &starts, len };
        for width in VectorWidth::available() {
            let (mut plain, mut weighted) = (Collect::default(), Collect::default());
            let mut scratch = vec![Lanes::default(); TILE * len];
            dispatch!(width.level, simd => {
                all_products::<_, 1>(simd, &weights, columns, &mut plain);
                weighted_products(simd, columns, 0, &weights, &mut scratch, &mut weighted);
            });
            prop_assert_eq!((plain.0.len(), weighted.0.len()), (count, triangle(count)));
            for lane in 0..LANES {
                let (column, weight) = (|at| lane_of(columns.get(at), lane), lane_of(&weights, lane));
                for (_, right, sums) in &plain.0 {
                    prop_assert!((f64::from(sums[lane]) - weight.dot(&column(*right))).abs() < 1e-5);
                }
                for (left, right, sums) in &weighted.0 {
                    let expected = weight.component_mul(&column(*left)).dot(&column(*right));
                    prop_assert!((f64::from(sums[lane]) - expected).abs() < 1e-5);
                }
            }
        }
    }
}
