//! A cohort under one set of splits, laid out for the kernel.

use crate::Result;
use crate::cohort::{Cohort, Stratum};
use crate::fitness::fold_corrections::Corrections;
use crate::folds::{self, Split};
use crate::simd::lanes::{LANES, Lanes, pack};

/// Marks a slot that pads a fold to the length of its block.
const NO_ROW: u32 = u32::MAX;

/// Up to sixteen folds. Rows are numbered by their place in [`LogisticProblem::rows`].
pub struct Block {
    pub folds: usize,
    /// The lanes that train on nearly every row that they do not test.
    pub complements: u64,
    /// For each fold, how often it trains on each row.
    pub counts: Vec<Lanes>,
    /// The held-out rows, a fold to a lane: `case_slots` cases, and then the controls.
    pub slots: Vec<[u32; LANES]>,
    pub case_slots: usize,
    /// Added to the held-out scores, so that a padding slot wins no pair.
    pub padding: Vec<Lanes>,
    pub pairs: [u64; LANES],
}

impl Block {
    fn new(splits: &[Split], place: &[u32], signs: &[f32]) -> Self {
        let units = signs.len().div_ceil(LANES);
        let mut counts = vec![Lanes::default(); splits.len() * units];
        let (mut complements, mut pairs, mut tested) = (0, [0; LANES], Vec::new());
        for (lane, (split, counts)) in splits.iter().zip(counts.chunks_exact_mut(units)).enumerate() {
            let mut uses = vec![0_u32; signs.len()];
            split.train.iter().for_each(|&row| uses[place[row as usize] as usize] += 1);
            pack(counts, uses.iter().map(|&count| count as f32));
            let places = split.test.iter().map(|&row| place[row as usize]);
            places.clone().for_each(|at| uses[at as usize] += 1);
            complements |=
                u64::from(uses.iter().filter(|&&count| count != 1).count() * 16 < signs.len()) << lane;
            let (cases, controls): (Vec<u32>, Vec<u32>) = places.partition(|&at| signs[at as usize] > 0.0);
            pairs[lane] = (cases.len() * controls.len()) as u64;
            tested.push([cases, controls]);
        }
        let longest = [0, 1].map(|class| tested.iter().map(|rows| rows[class].len()).max().unwrap_or(0));
        let (mut slots, mut padding) = (Vec::new(), Vec::new());
        for (class, losing) in [f32::NEG_INFINITY, f32::INFINITY].into_iter().enumerate() {
            for slot in 0..longest[class] {
                let row_of = |lane: usize| tested.get(lane)?[class].get(slot).copied();
                slots.push(std::array::from_fn(|lane| row_of(lane).unwrap_or(NO_ROW)));
                padding.push(Lanes(std::array::from_fn(|lane| row_of(lane).map_or(losing, |_| 0.0))));
            }
        }
        Self { folds: splits.len(), complements, counts, slots, case_slots: longest[0], padding, pairs }
    }
}

pub struct LogisticProblem<'a> {
    pub(super) cohort: &'a Cohort<'a>,
    /// The cohort's rows that some split uses.
    pub(super) rows: Vec<u32>,
    /// 1 for a case and -1 for a control.
    pub(super) signs: Vec<f32>,
    /// The counts of a fold that trains on every row.
    pub(super) everyone: Vec<Lanes>,
    pub(super) log_odds: f32,
    pub(super) blocks: Vec<Block>,
    pub(super) corrections: Option<Corrections>,
}

impl<'a> LogisticProblem<'a> {
    pub fn new(cohort: &'a Cohort<'a>, splits: &[Split]) -> Result<Self> {
        folds::check(splits, &cohort.people)?;
        let mut place = vec![NO_ROW; cohort.people.rows()];
        let rows = folds::rows_in_use(splits, &cohort.people);
        (0..).zip(&rows).for_each(|(at, &row)| place[row as usize] = at);
        let is_case = |&row: &u32| cohort.people.stratum(row) == Stratum::Event;
        let signs: Vec<f32> = rows.iter().map(|row| if is_case(row) { 1.0 } else { -1.0 }).collect();
        let cases = rows.iter().filter(|row| is_case(row)).count();
        let mut everyone = vec![Lanes::default(); rows.len().div_ceil(LANES)];
        pack(&mut everyone, rows.iter().map(|_| 1.0));
        let adjusted = cohort.nuisances.width() > 0;
        Ok(Self {
            cohort,
            log_odds: (cases as f64 / (rows.len() - cases) as f64).ln() as f32,
            blocks: splits.chunks(LANES).map(|splits| Block::new(splits, &place, &signs)).collect(),
            corrections: adjusted.then(|| Corrections::new(cohort, splits, &rows)).transpose()?,
            rows,
            signs,
            everyone,
        })
    }

    pub fn folds(&self) -> usize {
        self.blocks.iter().map(|block| block.folds).sum()
    }

    /// The number of nuisance terms whose slopes differ between folds.
    pub(super) fn shifting_terms(&self) -> usize {
        match &self.corrections {
            Some(corrections) if !corrections.folds.is_empty() => corrections.terms.count() - 1,
            _ => 0,
        }
    }
}
