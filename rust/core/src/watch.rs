//! Progress and cancellation, shared between the workers and the thread that waits for them.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::{Error, Result};

/// Keeps a value on a cache line of its own, so that counting does not slow the flag's readers.
#[derive(Default)]
#[repr(align(128))]
struct Apart<T>(T);

#[derive(Default)]
pub struct Watch {
    cancelled: Apart<AtomicBool>,
    done: Apart<AtomicU64>,
    unconverged: AtomicU64,
}

impl Watch {
    pub fn cancel(&self) {
        self.cancelled.0.store(true, Relaxed);
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.cancelled.0.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub fn advance(&self, steps: usize) {
        self.done.0.fetch_add(steps as u64, Relaxed);
    }

    /// Fits that ran out of steps. Their scores are kept, and the caller is told.
    pub fn count_unconverged(&self, fits: u32) {
        self.unconverged.fetch_add(u64::from(fits), Relaxed);
    }

    pub fn unconverged(&self) -> u64 {
        self.unconverged.load(Relaxed)
    }

    pub fn done(&self) -> u64 {
        self.done.0.load(Relaxed)
    }
}
