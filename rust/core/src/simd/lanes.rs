//! Sixteen 32-bit numbers: the unit of all storage in the kernel.
//!
//! The unit is the same on every processor, and only correctly rounded operations touch it, so each
//! vector width adds the same numbers in the same order and gives the same bits.

use fearless_simd::{f32x16, prelude::*};

pub const LANES: usize = 16;
/// Half of the smallest first-level cache in use.
const CACHED_UNITS: usize = 256;
/// With fewer units, filing the sums of a stretch would take longer than making them.
const SHORTEST_STRETCH: usize = 16;

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, value: f32x16<S>) {
        value.store_array(&mut self.0);
    }

    /// One register's worth. Tiled loops work a part at a time so that their sums stay in registers.
    #[inline(always)]
    pub fn load_part<S: Simd>(&self, simd: S, part: usize) -> S::f32s {
        S::f32s::from_slice(simd, &self.0[part * S::f32s::LEN..][..S::f32s::LEN])
    }

    #[inline(always)]
    pub fn store_part<S: Simd>(&mut self, part: usize, value: S::f32s) {
        value.store_slice(&mut self.0[part * S::f32s::LEN..][..S::f32s::LEN]);
    }
}

#[inline(always)]
pub fn parts<S: Simd>() -> std::ops::Range<usize> {
    0..LANES / S::f32s::LEN
}

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> f32x16<S> {
    f32x16::splat(simd, value)
}

/// The dot product of two lists of numbers, in each lane.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, left: &[Lanes], right: &[Lanes]) -> f32x16<S> {
    let mut sum = splat(simd, 0.0);
    for (a, b) in left.iter().zip(right) {
        sum = a.load(simd).mul_add_precise(b.load(simd), sum);
    }
    sum
}

/// Evaluates `$small` with `$size` as the constant `$name` if that is a usual panel's, and else `$large`.
/// Loops of constant length unroll, and their vectors stay in registers.
macro_rules! with_size {
    ($size:expr, $name:ident => $small:expr, _ => $large:expr) => {
        with_size!($size, $name => $small, $large, 2 3 4 5 6 7 8)
    };
    ($size:expr, $name:ident => $small:expr, $large:expr, $($usual:literal)+) => {
        match $size {
            $($usual if cfg!(target_arch = "aarch64") || S::f32s::LEN > 4 => {
                const $name: usize = $usual;
                $small
            })+
            _ => $large,
        }
    };
}
pub(crate) use with_size;

/// Adds `factor * source` to `target`, in each lane.
#[inline(always)]
pub fn add_scaled<S: Simd>(simd: S, target: &mut [Lanes], factor: f32x16<S>, source: &[Lanes]) {
    for (to, from) in target.iter_mut().zip(source) {
        to.store(from.load(simd).mul_add_precise(factor, to.load(simd)));
    }
}

/// The first `len` items of a scratch buffer, which only ever grows. Their contents are stale.
#[inline(always)]
pub fn room(buffer: &mut Vec<Lanes>, len: usize) -> &mut [Lanes] {
    if buffer.len() < len {
        buffer.resize(len, Lanes::default());
    }
    &mut buffer[..len]
}

/// Lays numbers out sixteen to a unit; the end of the last unit is left as it is.
pub fn pack(target: &mut [Lanes], values: impl Iterator<Item = f32>) {
    for (index, value) in values.enumerate() {
        target[index / LANES].0[index % LANES] = value;
    }
}

/// The lanes whose bits are set.
pub fn set_lanes(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % LANES)?;
        bits &= bits - 1;
        Some(lane)
    })
}

/// Columns of one length that lie somewhere in one buffer.
#[derive(Clone, Copy)]
pub struct Columns<'a> {
    pub data: &'a [Lanes],
    pub starts: &'a [usize],
    pub len: usize,
}

impl<'a> Columns<'a> {
    #[inline(always)]
    pub fn get(&self, column: usize) -> &'a [Lanes] {
        &self.data[self.starts[column]..][..self.len]
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.starts.len()
    }

    #[inline(always)]
    pub fn first(&self, count: usize) -> Self {
        Self { starts: &self.starts[..count], ..*self }
    }

    /// The same columns a few units at a time, so that several passes find them in the nearest cache.
    #[inline(always)]
    pub fn stretches(self) -> impl Iterator<Item = Self> {
        let units = (CACHED_UNITS / self.count()).max(SHORTEST_STRETCH).next_multiple_of(4);
        let from_unit =
            move |from| Self { data: &self.data[from..], len: units.min(self.len - from), ..self };
        (0..self.len).step_by(units).map(from_unit)
    }
}

/// Two factors whose product is `2^power`, to a relative error of 3e-6. `power` must be within 126 of 0.
#[inline(always)]
pub fn two_to_the<S: Simd, V: SimdFloat<S, Element = f32, Bits: SimdInt<S, Element = u32>>>(
    power: V,
) -> (V, V) {
    // Adding this rounds to a whole number, and leaves it in the low bits as a biased exponent.
    const ROUNDER: f32 = 12_582_912.0 + 127.0;
    let rounded = power + ROUNDER;
    let fraction = power - (rounded - ROUNDER);
    let series = fraction
        .mul_add_precise(0.009_582_86, 0.055_906_47)
        .mul_add_precise(fraction, 0.240_240_99)
        .mul_add_precise(fraction, 0.693_124_2)
        .mul_add_precise(fraction, 1.0);
    (series, V::from_bits(rounded.to_bits() << 23))
}
