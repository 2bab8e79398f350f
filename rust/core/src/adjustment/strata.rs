//! A person's stratum: the training rows whose nuisances lie within a window of theirs.

use crate::Result;
use crate::cohort::Table;
use crate::error::require;

/// A set of training rows, one bit each.
pub type RowSet = Vec<u64>;

fn row_set(members: impl ExactSizeIterator<Item = bool>) -> RowSet {
    let mut set = vec![0; members.len().div_ceil(64)];
    members.enumerate().for_each(|(row, member)| set[row / 64] |= u64::from(member) << (row % 64));
    set
}

pub fn members(set: &[u64]) -> impl Iterator<Item = u32> {
    (0..).step_by(64).zip(set).flat_map(|(first, &word)| {
        let words = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
        words.take_while(|&word| word != 0).map(move |word| first + word.trailing_zeros())
    })
}

pub struct Strata {
    /// For each nuisance and each test person, the rows within that one window.
    near: Vec<Vec<RowSet>>,
    classes: [RowSet; 2],
    fewest: usize,
}

impl Strata {
    /// A window includes its ends; a width of zero asks for an exact match.
    pub fn new(
        training: Table,
        is_case: &[bool],
        test: Table,
        widths: &[f64],
        fewest: usize,
    ) -> Result<Self> {
        require!([training.width(), test.width()] == [widths.len(); 2], "each nuisance needs a width");
        require!(is_case.len() == training.rows(), "the rows do not match");
        let near = training.columns().zip(test.columns()).zip(widths).map(|((training, test), &width)| {
            test.iter()
                .map(|own| row_set(training.iter().map(|value| (value - own).abs() <= width)))
                .collect()
        });
        let classes = [false, true].map(|class| row_set(is_case.iter().map(|&case| case == class)));
        Ok(Self { near: near.collect(), classes, fewest: fewest.max(1) })
    }

    /// Sets `stratum` for one test person. Returns false if either class has too few rows in it.
    pub fn find(&self, person: usize, nuisances: &[usize], stratum: &mut RowSet) -> bool {
        stratum.clear();
        stratum.extend(self.classes[0].iter().zip(&self.classes[1]).map(|(a, b)| a | b));
        for &nuisance in nuisances {
            stratum.iter_mut().zip(&self.near[nuisance][person]).for_each(|(word, near)| *word &= near);
        }
        self.classes.iter().all(|class| {
            stratum.iter().zip(class).map(|(a, b)| (a & b).count_ones() as usize).sum::<usize>()
                >= self.fewest
        })
    }
}
