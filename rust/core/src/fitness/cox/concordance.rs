//! The count behind Harrell's C, for sixteen folds at once.
//!
//! The slots are merge-sorted by score. Each merge meets every pair of a slot in its first half with a
//! query in its second, and one scan of the merged keys counts them.

use fearless_simd::{i32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::simd::keys::{key, key_of_score, order_pair, set_key};
use crate::simd::lanes::{LANES, Lanes};

/// The last two bits of a key. They leave scores 21 bits, which is more than the fits give.
const QUERY: i32 = 1;
const SECOND_HALF: i32 = 2;

/// A bitonic merge of two sorted halves, of which the second may be short. It ignores the values, so all
/// lanes merge together.
#[inline(always)]
fn merge<S: Simd>(simd: S, keys: &mut [Lanes], half: usize) {
    for high in half..keys.len() {
        order_pair(simd, keys, 2 * half - 1 - high, high);
    }
    for distance in (0..half.ilog2()).rev().map(|power| 1 << power) {
        for stretch in (0..keys.len() - distance).step_by(2 * distance) {
            for low in stretch..(stretch + distance).min(keys.len() - distance) {
                order_pair(simd, keys, low, low + distance);
            }
        }
    }
}

/// Adds the merged pairs to `totals`, and clears each key's mark of its half.
#[inline(always)]
fn count<S: Simd>(simd: S, keys: &mut [Lanes], totals: &mut [u64; LANES]) {
    let zero = i32x16::splat(simd, 0);
    let (mut seen, mut below, mut previous) = (zero, zero, zero);
    // Short stretches keep the 32-bit counts from overflowing.
    for stretch in keys.chunks_mut((i32::MAX as usize / keys.len()).max(1)) {
        let mut counts = zero;
        for slot in stretch {
            let own = key(simd, slot);
            let (score, marks) = (own >> 2, own & (SECOND_HALF | QUERY));
            below = score.simd_eq(previous).select(below, seen);
            counts = marks.simd_eq(SECOND_HALF | QUERY).select(counts + below + seen, counts);
            seen -= marks.simd_eq(0).to_vector();
            previous = score;
            set_key(slot, own & !SECOND_HALF);
        }
        for (total, count) in totals.iter_mut().zip(counts.to_array()) {
            *total += count as u64;
        }
    }
}

/// Twice the pairs in which a query scores above an earlier plain slot, plus the tied pairs.
#[simd]
pub fn twice_won<S: Simd>(simd: S, scores: &mut [Lanes], is_query: &[[i32; LANES]]) -> [u64; LANES] {
    for (slot, is_query) in scores.iter_mut().zip(is_query) {
        let marks = i32x16::load_array_ref(simd, is_query);
        set_key(slot, key_of_score(slot.load(simd)) & !(SECOND_HALF | QUERY) | marks);
    }
    let mut totals = [0; LANES];
    let mut half = 1;
    while half < scores.len() {
        for keys in scores.chunks_mut(2 * half).filter(|keys| keys.len() > half) {
            for slot in &mut keys[half..] {
                set_key(slot, key(simd, slot) | SECOND_HALF);
            }
            merge(simd, keys, half);
            count(simd, keys, &mut totals);
        }
        half *= 2;
    }
    totals
}
