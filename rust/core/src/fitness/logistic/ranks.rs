//! The count behind the AUC, for sixteen folds at once.

use fearless_simd::{i32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::simd::keys::{key, key_of_score, order_pair, set_key};
use crate::simd::lanes::{LANES, Lanes, parts};

/// Twice the case-control pairs that each lane ranks correctly, plus its tied pairs.
///
/// `scores` holds `cases` cases and then the controls, and is left in disorder.
#[simd]
pub fn twice_won<S: Simd>(simd: S, scores: &mut [Lanes], cases: usize) -> [u64; LANES] {
    let sorting_cost = scores.len() * (scores.len().ilog2() as usize + 1).pow(2) * 2 / 3;
    if cases * (scores.len() - cases) <= sorting_cost {
        let (cases, controls) = scores.split_at(cases);
        by_pairs(simd, cases, controls)
    } else {
        by_sorting(simd, scores, cases)
    }
}

#[inline(always)]
fn by_pairs<S: Simd>(simd: S, cases: &[Lanes], controls: &[Lanes]) -> [u64; LANES] {
    let mut totals = [0; LANES];
    for part in parts::<S>() {
        let zero = S::i32s::splat(simd, 0);
        let (mut above, mut not_below) = ([zero; 2], [zero; 2]);
        for pair in cases.chunks(2) {
            let last = S::f32s::splat(simd, f32::NEG_INFINITY);
            let pair = [
                pair[0].load_part(simd, part),
                if pair.len() > 1 { pair[1].load_part(simd, part) } else { last },
            ];
            for control in controls {
                let control = control.load_part(simd, part);
                for c in 0..2 {
                    // As a number, a true comparison is -1.
                    above[c] -= pair[c].simd_gt(control).to_vector();
                    not_below[c] -= pair[c].simd_ge(control).to_vector();
                }
            }
        }
        let counts = above[0] + above[1] + not_below[0] + not_below[1];
        for (total, &count) in totals[part * S::f32s::LEN..].iter_mut().zip(counts.as_slice()) {
            *total = count as u64;
        }
    }
    totals
}

/// Batcher's merge exchange: its comparisons do not depend on the values, so all lanes sort together.
#[inline(always)]
fn sort_keys<S: Simd>(simd: S, keys: &mut [Lanes]) {
    let top = keys.len().next_power_of_two() / 2;
    for bit in (0..=top.ilog2()).rev().map(|power| 1 << power) {
        let (mut limit, mut offset, mut distance) = (top, 0, bit);
        loop {
            for stretch in (offset..keys.len() - distance).step_by(2 * bit) {
                for low in stretch..(stretch + bit).min(keys.len() - distance) {
                    order_pair(simd, keys, low, low + distance);
                }
            }
            if limit == bit {
                break;
            }
            (distance, limit, offset) = (limit - bit, limit / 2, bit);
        }
    }
}

#[inline(always)]
fn by_sorting<S: Simd>(simd: S, scores: &mut [Lanes], cases: usize) -> [u64; LANES] {
    // The last bit of a key says "case".
    for (index, slot) in scores.iter_mut().enumerate() {
        set_key(slot, key_of_score(slot.load(simd)) & !1 | i32::from(index < cases));
    }
    sort_keys(simd, scores);
    let zero = i32x16::splat(simd, 0);
    let (mut controls, mut controls_below, mut previous) = (zero, zero, zero);
    let mut totals = [0; LANES];
    // Short stretches keep the 32-bit counts from overflowing.
    for stretch in scores.chunks((i32::MAX as usize / (2 * scores.len())).max(1)) {
        let mut counts = zero;
        for slot in stretch {
            let (score, is_case) = (key(simd, slot) >> 1, key(simd, slot) & 1);
            controls_below = score.simd_eq(previous).select(controls_below, controls);
            counts += (controls_below + controls) & -is_case;
            controls += is_case ^ 1;
            previous = score;
        }
        for (total, count) in totals.iter_mut().zip(counts.to_array()) {
            *total += count as u64;
        }
    }
    totals
}
