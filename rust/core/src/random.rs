//! One random stream for each logical task, so that results do not depend on scheduling.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

pub type Random = ChaCha8Rng;

/// What a run draws numbers for. Separate streams let its folds be drawn again without its search.
#[derive(Clone, Copy)]
pub enum Purpose {
    Folds,
    Search,
    Smote,
}

pub fn stream(seed: u64, run: usize, purpose: Purpose) -> Random {
    let mut random = Random::seed_from_u64(seed);
    random.set_stream((run as u64) << 8 | purpose as u64);
    random
}
