//! Repeated stratified folds that keep each person's rows together.

use rand::seq::SliceRandom;

use crate::Result;
use crate::cohort::{People, Stratum};
use crate::error::require;
use crate::random::{Purpose, Random, stream};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    pub train: Vec<u32>,
    pub test: Vec<u32>,
}

impl Split {
    /// How often this split learns from each row. It learns from an unmodelled row too, as a reference,
    /// unless that row's person is being tested.
    pub fn training_counts(&self, people: &People) -> Vec<u32> {
        let mut is_tested = vec![false; people.rows()];
        self.test.iter().for_each(|&row| is_tested[people.subjects[row as usize] as usize] = true);
        let rows = people.strata.iter().zip(&people.subjects);
        let mut counts: Vec<u32> = rows
            .map(|(&stratum, &person)| {
                u32::from(stratum == Stratum::Unmodelled && !is_tested[person as usize])
            })
            .collect();
        self.train.iter().for_each(|&row| counts[row as usize] += 1);
        counts
    }
}

#[derive(Clone, Copy)]
pub struct StratifiedFolds {
    pub folds: usize,
    pub repeats: usize,
    /// Leave out the people that remain when each class is cut into equal parts, as Johnson et al. do.
    pub equal: bool,
}

/// The modelled people: those with an event in all their rows, in some, and in none.
fn strata(people: &People) -> [Vec<u32>; 3] {
    let mut has = vec![(false, false); people.rows()];
    for (&stratum, &person) in people.strata.iter().zip(&people.subjects) {
        has[person as usize].0 |= stratum == Stratum::Event;
        has[person as usize].1 |= stratum == Stratum::NoEvent;
    }
    [(true, false), (true, true), (false, true)]
        .map(|kind| (0..people.rows() as u32).filter(|&person| has[person as usize] == kind).collect())
}

impl StratifiedFolds {
    pub fn deal(&self, people: &People, random: &mut Random) -> Result<Vec<Split>> {
        let Self { folds, repeats, equal } = *self;
        require!(folds >= 2 && repeats >= 1, "cross-validation needs at least 2 folds and 1 repeat");
        let mut strata = strata(people);
        let (cases, controls) = (strata[0].len() + strata[1].len(), strata[1].len() + strata[2].len());
        require!(
            people.needs_both_strata || cases >= folds,
            "{folds} folds need at least {folds} events, but there are {cases}"
        );
        require!(
            !people.needs_both_strata || cases.min(controls) >= folds,
            "{folds} folds need at least {folds} people in each class, but there are {cases} cases and \
             {controls} controls"
        );
        let mut splits = Vec::new();
        for _ in 0..repeats {
            strata.iter_mut().for_each(|stratum| stratum.shuffle(random));
            // Each class is one unbroken stretch of this order, so folds it round reaches every fold.
            let order = strata.iter().flat_map(|stratum| {
                &stratum[..stratum.len() - if equal { stratum.len() % folds } else { 0 }]
            });
            let mut fold_of = vec![None; people.rows()];
            for (turn, &person) in order.enumerate() {
                fold_of[person as usize] = Some(turn % folds);
            }
            let dealt: Vec<(u32, usize)> = (0..people.rows() as u32)
                .filter(|&row| people.stratum(row) != Stratum::Unmodelled)
                .filter_map(|row| Some((row, fold_of[people.subjects[row as usize] as usize]?)))
                .collect();
            splits.extend((0..folds).map(|fold| {
                let rows = |tested| dealt.iter().filter(move |at| (at.1 == fold) == tested).map(|at| at.0);
                Split { train: rows(false).collect(), test: rows(true).collect() }
            }));
        }
        Ok(splits)
    }
}

pub enum Source {
    /// One list for each run, or one for all.
    Given(Vec<Vec<Split>>),
    Dealt(StratifiedFolds),
}

/// Where each run's splits come from.
pub struct Plan {
    pub source: Source,
    /// For each run, the rows that it may see. Empty when every run sees all.
    pub subsamples: Vec<Vec<bool>>,
}

impl Plan {
    pub fn splits(&self, people: &People, seed: u64, run: usize) -> Result<Vec<Split>> {
        let mut seen = people.clone();
        let subsample = self.subsamples.get(run);
        for (stratum, &kept) in seen.strata.iter_mut().zip(subsample.into_iter().flatten()) {
            *stratum = if kept { *stratum } else { Stratum::Unmodelled };
        }
        match &self.source {
            Source::Dealt(folds) => folds.deal(&seen, &mut stream(seed, run, Purpose::Folds)),
            Source::Given(lists) => {
                let mut splits = lists.get(run % lists.len().max(1)).cloned().unwrap_or_default();
                check(&splits, people)?;
                if subsample.is_some() {
                    for Split { train, test } in &mut splits {
                        [train, test]
                            .into_iter()
                            .for_each(|rows| rows.retain(|&row| seen.stratum(row) != Stratum::Unmodelled));
                    }
                    splits.retain(|split| check(std::slice::from_ref(split), &seen).is_ok());
                    require!(!splits.is_empty(), "the splits of cv are too small to be subsampled");
                }
                Ok(splits)
            }
        }
    }
}

/// Refuses splits on which a model cannot be fitted or an AUC does not exist.
pub fn check(splits: &[Split], people: &People) -> Result<()> {
    require!(!splits.is_empty(), "cv gives no splits");
    for (number, split) in (1..).zip(splits) {
        for (side, rows) in [("training", &split.train), ("test", &split.test)] {
            require!(
                rows.iter()
                    .all(|&row| people.strata.get(row as usize).is_some_and(|&g| g != Stratum::Unmodelled)),
                "split {number} of cv names a row that is not in either class"
            );
            let cases = rows.iter().filter(|&&row| people.stratum(row) == Stratum::Event).count();
            let controls = rows.len() - cases;
            require!(
                people.needs_both_strata || cases > 0,
                "the {side} rows of split {number} hold no event; use stratified or fewer folds"
            );
            require!(
                !people.needs_both_strata || (cases > 0 && controls > 0),
                "the {side} rows of split {number} hold {cases} cases and {controls} controls, and both \
                 classes are needed; use stratified or fewer folds"
            );
        }
    }
    Ok(())
}

/// The rows that some split uses, in order.
pub fn rows_in_use(splits: &[Split], people: &People) -> Vec<u32> {
    let mut is_used = vec![false; people.rows()];
    for split in splits {
        split.train.iter().chain(&split.test).for_each(|&row| is_used[row as usize] = true);
    }
    (0..people.rows() as u32).filter(|&row| is_used[row as usize]).collect()
}
