//! Integers that sort as scores do, kept in the place of those scores.

use fearless_simd::{f32x16, i32x16, prelude::*};

use super::lanes::Lanes;

#[inline(always)]
pub fn key<S: Simd>(simd: S, slot: &Lanes) -> i32x16<S> {
    slot.load(simd).bitcast()
}

#[inline(always)]
pub fn set_key<S: Simd>(slot: &mut Lanes, key: i32x16<S>) {
    slot.store(key.bitcast::<f32x16<S>>());
}

#[inline(always)]
pub fn key_of_score<S: Simd>(score: f32x16<S>) -> i32x16<S> {
    // Adding zero unsigns -0.
    let bits: i32x16<S> = (score + 0.0).bitcast();
    bits ^ ((bits >> 31) & i32::MAX)
}

/// Puts the smaller of two keys first, in each lane.
#[inline(always)]
pub fn order_pair<S: Simd>(simd: S, keys: &mut [Lanes], low: usize, high: usize) {
    let (a, b) = (key(simd, &keys[low]), key(simd, &keys[high]));
    set_key(&mut keys[low], a.min(b));
    set_key(&mut keys[high], a.max(b));
}
