//! Maximises the ridge-penalised likelihood in each lane.
//!
//! A Hessian costs several gradients, so one is kept and improved by BFGS updates for as long as the
//! steps shrink quickly. Each lane makes its own decisions: a fold's answer ignores its neighbours.

use fearless_simd::{f32x16, mask32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::simd::cholesky::{self, triangle};
use crate::simd::lanes::{Lanes, add_scaled, dot, set_lanes, splat, with_size};
use crate::{Result, Watch};

/// The penalty on standardised slopes, which gives separated folds one finite answer.
const RIDGE: f32 = 0.01;
/// The fit to all rows is only a starting point. A firmer ridge keeps it short under separation.
const START_RIDGE: f32 = 0.1;
const START_DECREMENT: f32 = 0.15;
/// The squared error left in the slopes, relative to their squared length. Ranks need no more.
const TOLERANCE: f32 = 1e-7;
/// A decrement that shrinks by less than this factor calls for a new Hessian.
const SLOW: f32 = 0.35;
/// A step is halved if the likelihood falls at its end this fast, relative to the rise at its start.
const OVERSHOOT: f32 = 0.6;
const MOST_ROUGH_STEPS: usize = 12;
const MOST_STEPS: usize = 200;
/// How many past steps the BFGS update remembers.
const MEMORY: usize = 4;

/// A log-likelihood in each lane. Its first coefficient is an intercept, which has no ridge.
pub trait Objective {
    /// Past this squared length the coefficients are running away, and no longer change any rank.
    const MOST_SQUARED_LENGTH: f32 = f32::INFINITY;

    /// The gradient in some `lanes`. The others may get any numbers.
    fn gradient<S: Simd>(&mut self, simd: S, lanes: u64, coefficients: &[Lanes], gradient: &mut [Lanes]);

    /// Minus the Hessian in some `lanes`, at the coefficients of the latest gradient. The others stay.
    fn information<S: Simd>(
        &mut self,
        simd: S,
        lanes: u64,
        matrix: &mut [Lanes],
        watch: &Watch,
    ) -> Result<()>;
}

/// Where each lane's fit stands.
pub struct Progress<S: Simd> {
    /// Not yet converged.
    active: mask32x16<S>,
    /// Still without a Hessian that can be trusted.
    stale: mask32x16<S>,
    /// Newton's decrement at the latest step.
    decrement: f32x16<S>,
    /// The squared length of the slopes, against which a decrement counts as small.
    scale: f32x16<S>,
}

#[derive(Default)]
pub struct Newton {
    pub coefficients: Vec<Lanes>,
    pub gradient: Vec<Lanes>,
    /// The gradient where the latest step began.
    base_gradient: Vec<Lanes>,
    step: Vec<Lanes>,
    direction: Vec<Lanes>,
    spare: Vec<Lanes>,
    pub information: Vec<Lanes>,
    lower: Vec<Lanes>,
    past_steps: Vec<Lanes>,
    past_changes: Vec<Lanes>,
    /// One over the curvature along each past step; zero where a lane has forgotten that step.
    past_weights: [Lanes; MEMORY],
}

pub fn broadcast(target: &mut Vec<Lanes>, values: &[f32]) {
    target.clear();
    target.extend(values.iter().map(|&value| Lanes([value; _])));
}

pub fn first_lane(target: &mut Vec<f32>, values: &[Lanes]) {
    target.clear();
    target.extend(values.iter().map(|value| value.0[0]));
}

impl Newton {
    fn resize(&mut self, size: usize) {
        let vectors = [&mut self.coefficients, &mut self.gradient, &mut self.base_gradient, &mut self.step];
        for vector in vectors.into_iter().chain([&mut self.direction, &mut self.spare]) {
            vector.clear();
            vector.resize(size, Lanes::default());
        }
        self.information.resize(triangle(size), Lanes::default());
        self.lower.resize(triangle(size), Lanes::default());
        self.past_steps.resize(MEMORY * size, Lanes::default());
        self.past_changes.resize(MEMORY * size, Lanes::default());
    }

    #[inline(always)]
    fn penalise<S: Simd>(&mut self, simd: S, ridge: f32) {
        add_scaled(simd, &mut self.gradient[1..], splat(simd, -ridge), &self.coefficients[1..]);
    }

    #[inline(always)]
    fn factor<S: Simd>(&mut self, simd: S, ridge: f32) -> mask32x16<S> {
        cholesky::factor(simd, self.coefficients.len(), &self.information, ridge, &mut self.lower)
    }

    /// Sets `direction` from the factor and the latest of `steps` past steps. Returns the rise of the
    /// likelihood along it, which is Newton's decrement.
    #[simd]
    fn find_direction<S: Simd>(&mut self, simd: S, steps: usize) -> f32x16<S> {
        with_size!(self.gradient.len(), N => {
            let mut direction = [Lanes::default(); N];
            let rise = self.direction_into(simd, steps, &mut direction);
            self.direction.copy_from_slice(&direction);
            rise
        }, _ => {
            let mut direction = std::mem::take(&mut self.direction);
            let rise = self.direction_into(simd, steps, &mut direction);
            self.direction = direction;
            rise
        })
    }

    #[inline(always)]
    fn direction_into<S: Simd>(&self, simd: S, steps: usize, direction: &mut [Lanes]) -> f32x16<S> {
        let size = direction.len();
        let remembered = (steps.saturating_sub(MEMORY)..steps).map(|step| step % MEMORY);
        let history = |past: usize| {
            (&self.past_steps[past * size..][..size], &self.past_changes[past * size..][..size])
        };
        let mut shares = [Lanes::default(); MEMORY];
        direction.copy_from_slice(&self.gradient[..size]);
        for past in remembered.clone().rev() {
            let (step, change) = history(past);
            let share = self.past_weights[past].load(simd) * dot(simd, step, direction);
            add_scaled(simd, direction, -share, change);
            shares[past].store(share);
        }
        cholesky::solve(simd, &self.lower, direction);
        for past in remembered {
            let (step, change) = history(past);
            let along = self.past_weights[past].load(simd) * dot(simd, change, direction);
            add_scaled(simd, direction, shares[past].load(simd) - along, step);
        }
        dot(simd, &self.gradient[..size], direction)
    }

    /// The share of `direction` that may be taken. Far from the optimum the curvature misleads.
    #[inline(always)]
    fn safe_share<S: Simd>(&self, simd: S) -> f32x16<S> {
        let reach = dot(simd, &self.coefficients, &self.coefficients).mul_add_precise(0.5, 4.0);
        (reach / dot(simd, &self.direction, &self.direction).max(reach)).sqrt()
    }

    /// Fits the first lane alone and roughly, from an intercept and no slopes, as a start for the folds.
    #[inline(always)]
    pub fn fit_roughly<S: Simd>(
        &mut self,
        simd: S,
        objective: &mut impl Objective,
        size: usize,
        intercept: f32,
        watch: &Watch,
    ) -> Result<()> {
        self.resize(size);
        self.coefficients[0].0[0] = intercept;
        for steps_left in (0..MOST_ROUGH_STEPS).rev() {
            watch.check()?;
            objective.gradient(simd, 1, &self.coefficients, &mut self.gradient);
            objective.information(simd, 1, &mut self.information, watch)?;
            self.penalise(simd, START_RIDGE);
            self.factor(simd, START_RIDGE);
            if self.find_direction(simd, 0)[0] < START_DECREMENT || steps_left == 0 {
                break;
            }
            let share = self.safe_share(simd);
            add_scaled(simd, &mut self.coefficients, share, &self.direction);
        }
        Ok(())
    }

    /// Remembers the latest step and the change of gradient along it, in the lanes of `kept`.
    #[inline(always)]
    fn remember<S: Simd>(&mut self, simd: S, past: usize, kept: mask32x16<S>) {
        let size = self.step.len();
        let zero = splat(simd, 0.0);
        let changes = &mut self.past_changes[past * size..][..size];
        for ((change, base), now) in changes.iter_mut().zip(&self.base_gradient).zip(&self.gradient) {
            change.store(kept.select(base.load(simd) - now.load(simd), zero));
        }
        self.past_steps[past * size..][..size].copy_from_slice(&self.step);
        let curvature = dot(simd, changes, &self.step);
        self.past_weights[past].store(curvature.simd_gt(1e-12).select(splat(simd, 1.0) / curvature, zero));
    }

    /// Steps along `direction` in the lanes of `forward`, and takes back half of the latest step in
    /// those of `back`.
    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S, forward: mask32x16<S>, back: mask32x16<S>) {
        let (share, zero) = (self.safe_share(simd), splat(simd, 0.0));
        for j in 0..self.step.len() {
            let ahead = forward.select(self.direction[j].load(simd) * share, zero);
            let half = self.step[j].load(simd) * 0.5;
            let moved = self.coefficients[j].load(simd) + back.select(-half, ahead);
            self.coefficients[j].store(moved);
            self.step[j].store(back.select(half, ahead));
            let base = forward.select(self.gradient[j].load(simd), self.base_gradient[j].load(simd));
            self.spare[j].store(base);
        }
        // A choice made in place would compile to masked stores, which are very slow on AMD processors.
        std::mem::swap(&mut self.base_gradient, &mut self.spare);
    }

    /// The first step of the lanes of `folds`, from a `gradient` and an `information` that the caller has
    /// set. They may be approximate, and mean anything at all outside the lanes of `trusted`.
    #[inline(always)]
    pub fn first_step<S: Simd>(&mut self, simd: S, folds: u64, trusted: u64) -> Progress<S> {
        debug_assert!(folds != 0 && trusted & !folds == 0);
        self.penalise(simd, RIDGE);
        let active = mask32x16::from_bitmask(simd, folds);
        let stale = self.factor(simd, RIDGE) | !mask32x16::from_bitmask(simd, trusted);
        let decrement = self.find_direction(simd, 0);
        self.advance(simd, active & !stale, mask32x16::splat(simd, false));
        Progress {
            active,
            stale,
            decrement,
            scale: cholesky::slope_length(simd, &self.lower, &self.coefficients),
        }
    }

    /// The lanes whose latest step went well past the top of the likelihood.
    #[inline(always)]
    fn overshot<S: Simd>(&self, simd: S) -> mask32x16<S> {
        let rise_before = dot(simd, &self.base_gradient, &self.step);
        let rise_after = dot(simd, &self.gradient, &self.step);
        rise_after.simd_lt(rise_before * -OVERSHOOT) & rise_before.simd_gt(1e-3)
    }

    /// Gives some lanes their exact Hessian, and Newton's direction. Returns the decrement along that.
    #[inline(always)]
    fn renew_hessians<S: Simd>(
        &mut self,
        simd: S,
        objective: &mut impl Objective,
        lanes: mask32x16<S>,
        watch: &Watch,
    ) -> Result<f32x16<S>> {
        objective.information(simd, lanes.to_bitmask(), &mut self.information, watch)?;
        for lane in set_lanes(lanes.to_bitmask()) {
            self.past_weights.iter_mut().for_each(|weight| weight.0[lane] = 0.0);
        }
        self.factor(simd, RIDGE);
        // The renewed lanes have no past, and the others keep their direction.
        std::mem::swap(&mut self.direction, &mut self.spare);
        let decrement = self.find_direction(simd, 0);
        for (new, old) in self.direction.iter_mut().zip(&self.spare) {
            new.store(lanes.select(new.load(simd), old.load(simd)));
        }
        Ok(decrement)
    }

    /// Goes on until each lane has converged, and leaves the result in `coefficients`.
    ///
    /// A start may have seen the held-out rows, so a fold only ever stops on a gradient of its own.
    #[inline(always)]
    pub fn converge<S: Simd, O: Objective>(
        &mut self,
        simd: S,
        objective: &mut O,
        mut progress: Progress<S>,
        watch: &Watch,
    ) -> Result<()> {
        let one = splat(simd, 1.0);
        for steps in 1..=MOST_STEPS {
            watch.check()?;
            let active = progress.active;
            objective.gradient(simd, active.to_bitmask(), &self.coefficients, &mut self.gradient);
            self.penalise(simd, RIDGE);
            let overshot = active & self.overshot(simd);
            let forward = active & !overshot;
            self.remember(simd, (steps - 1) % MEMORY, forward);
            let mut decrement = self.find_direction(simd, steps);

            let shrinkage = progress.stale.select(one, at_most_one(decrement / progress.decrement, one));
            let tolerance = progress.scale.mul_add_precise(TOLERANCE, 1e-10);
            let mut converged = (decrement * shrinkage.max(1e-3)).simd_lt(tolerance) & !progress.stale;

            let slow = forward & !converged & shrinkage.simd_gt(SLOW);
            if slow.any_true() {
                decrement = slow.select(self.renew_hessians(simd, objective, slow, watch)?, decrement);
                let scale = cholesky::slope_length(simd, &self.lower, &self.coefficients);
                progress.scale = slow.select(scale, progress.scale);
                progress.stale &= !slow;
                converged |= slow & decrement.simd_lt(tolerance);
            }
            self.advance(simd, forward, overshot);
            progress.decrement = forward.select(decrement, progress.decrement);
            progress.active &= !(forward & converged);
            if O::MOST_SQUARED_LENGTH.is_finite() {
                progress.active &=
                    dot(simd, &self.coefficients, &self.coefficients).simd_lt(O::MOST_SQUARED_LENGTH);
            }
            if !progress.active.any_true() {
                return Ok(());
            }
        }
        watch.count_unconverged(progress.active.to_bitmask().count_ones());
        Ok(())
    }
}

/// A comparison and not `min`, since processors disagree on the minimum of 0/0 and 1.
#[inline(always)]
fn at_most_one<S: Simd>(ratio: f32x16<S>, one: f32x16<S>) -> f32x16<S> {
    ratio.simd_lt(one).select(ratio, one)
}

#[cfg(test)]
mod tests {
    use fearless_simd::{dispatch, f32x16, prelude::*};

    use crate::simd::VectorWidth;

    #[test]
    fn zero_over_zero_counts_as_one_on_every_width() {
        for width in VectorWidth::available() {
            for (ratio, expected) in [(f32::NAN, 1.0), (f32::INFINITY, 1.0), (0.25, 0.25)] {
                let found = dispatch!(width.level, simd => {
                    super::at_most_one(f32x16::splat(simd, ratio), f32x16::splat(simd, 1.0)).to_array()
                });
                assert_eq!(found, [expected; 16], "{}", width.name);
            }
        }
    }
}
