//! A cohort under one set of splits, laid out for the Cox kernel.

use crate::Result;
use crate::cohort::{Cohort, Stratum};
use crate::error::require;
use crate::folds::{self, Split};
use crate::simd::lanes::{LANES, Lanes};
use crate::stats::risk_sets::{RiskSets, Tie};

/// Marks a slot that pads a fold to the length of its block.
const NO_ROW: u32 = u32::MAX;
/// Passes take this many rows at a time, so the rows are padded to a multiple of it.
pub const STRIDE: usize = 4;

/// One event's term of the partial likelihood, in each fold.
pub struct Term {
    /// How often the event counts.
    pub weight: Lanes,
    /// The share of the tied events that Efron leaves in its risk set.
    pub share: Lanes,
}

/// Up to sixteen folds. Rows are numbered by their place in [`CoxProblem::rows`].
pub struct Block {
    pub folds: usize,
    /// For each row, how often each fold trains on it.
    pub counts: Vec<Lanes>,
    /// One for each event, in the order of the rows.
    pub terms: Vec<Term>,
    /// Each fold's share of all events.
    pub event_share: Lanes,
    /// The held-out rows, a fold to a lane. Each event also comes before its ties, as a query: it is to be
    /// compared with all the plain slots before it.
    pub slots: Vec<[u32; LANES]>,
    /// 1 for a query.
    pub is_query: Vec<[i32; LANES]>,
    pub pairs: [u64; LANES],
}

/// The slots of one fold, whether each is a query, and the number of pairs that can be compared.
fn held_out_slots(mut tested: Vec<u32>, tie_of: &[Option<Tie>]) -> (Vec<(u32, bool)>, u64) {
    tested.sort_unstable();
    let (mut slots, mut outlasting, mut pairs) = (Vec::new(), 0, 0);
    for tied in tested.chunk_by(|&a, &b| tie_of[a as usize] == tie_of[b as usize]) {
        if tie_of[tied[0] as usize].is_some() {
            slots.extend(tied.iter().map(|&row| (row, true)));
            pairs += outlasting * tied.len() as u64;
        }
        slots.extend(tied.iter().map(|&row| (row, false)));
        outlasting += tied.len() as u64;
    }
    // Slots after the last query are in no pair.
    slots.truncate(slots.iter().rposition(|slot| slot.1).map_or(0, |last| last + 1));
    (slots, pairs)
}

fn efron_terms(ties: &[Tie], counts: &[Lanes]) -> Vec<Term> {
    let mut terms = Vec::new();
    for tie in ties {
        let tied = &counts[tie.start..tie.end];
        let trained: [f32; LANES] =
            std::array::from_fn(|lane| tied.iter().filter(|row| row.0[lane] > 0.0).count() as f32);
        let total: [f32; LANES] = std::array::from_fn(|lane| tied.iter().map(|row| row.0[lane]).sum());
        let mut seen = [0.0; LANES];
        for count in tied {
            let mut term = Term { weight: Lanes::default(), share: Lanes::default() };
            for lane in (0..LANES).filter(|&lane| count.0[lane] > 0.0) {
                seen[lane] += 1.0;
                term.weight.0[lane] = total[lane] / trained[lane];
                term.share.0[lane] = seen[lane] / trained[lane];
            }
            terms.push(term);
        }
    }
    terms
}

impl Block {
    fn new(splits: &[Split], place: &[u32], ties: &[Tie], tie_of: &[Option<Tie>]) -> Self {
        let mut counts = vec![Lanes::default(); tie_of.len().next_multiple_of(STRIDE)];
        let (mut pairs, mut tested) = ([0; LANES], Vec::new());
        for (lane, split) in splits.iter().enumerate() {
            split.train.iter().for_each(|&row| counts[place[row as usize] as usize].0[lane] += 1.0);
            let (slots, count) =
                held_out_slots(split.test.iter().map(|&row| place[row as usize]).collect(), tie_of);
            pairs[lane] = count;
            tested.push(slots);
        }
        let terms = efron_terms(ties, &counts);
        let events = |lane: usize| terms.iter().map(|term| term.weight.0[lane]).sum::<f32>();
        // Padding comes last and is no query, so it too is in no pair.
        let slot = |lane: usize, at: usize| {
            tested.get(lane).and_then(|slots| slots.get(at)).copied().unwrap_or((NO_ROW, false))
        };
        let places = 0..tested.iter().map(Vec::len).max().unwrap_or(0);
        Self {
            folds: splits.len(),
            event_share: Lanes(std::array::from_fn(|lane| events(lane) / terms.len() as f32)),
            slots: places.clone().map(|at| std::array::from_fn(|lane| slot(lane, at).0)).collect(),
            is_query: places.map(|at| std::array::from_fn(|lane| i32::from(slot(lane, at).1))).collect(),
            counts,
            terms,
            pairs,
        }
    }
}

pub struct CoxProblem<'a> {
    pub cohort: &'a Cohort<'a>,
    /// The cohort's rows that some split uses, the longest followed first.
    pub rows: Vec<u32>,
    /// For each event, in that order, the rows that are tied with it.
    pub events: Vec<Tie>,
    /// 1 for an event, padded to the stride.
    pub is_event: Vec<f32>,
    /// The same in stretches, and 1 for each row that is no padding.
    pub stretched_events: Vec<Lanes>,
    pub stretched_rows: Vec<Lanes>,
    pub blocks: Vec<Block>,
}

/// Gives each lane one unbroken stretch of the rows, so that running sums need no moves between lanes.
pub fn stretch(values: &[f32], target: &mut [Lanes]) {
    for (lane, own) in values.chunks(target.len()).enumerate() {
        target.iter_mut().zip(own).for_each(|(unit, &value)| unit.0[lane] = value);
    }
}

impl<'a> CoxProblem<'a> {
    pub fn new(cohort: &'a Cohort<'a>, times: &[f64], splits: &[Split]) -> Result<Self> {
        require!(times.len() == cohort.people.rows(), "every row needs a time");
        folds::check(splits, &cohort.people)?;
        let used = folds::rows_in_use(splits, &cohort.people);
        let has_event: Vec<bool> =
            used.iter().map(|&row| cohort.people.stratum(row) == Stratum::Event).collect();
        let sets = RiskSets::new(&Vec::from_iter(used.iter().map(|&row| times[row as usize])), &has_event)?;
        let rows: Vec<u32> = sets.order.iter().map(|&at| used[at]).collect();
        let mut place = vec![NO_ROW; cohort.people.rows()];
        (0..).zip(&rows).for_each(|(at, &row)| place[row as usize] = at);
        let mut tie_of = vec![None; rows.len()];
        sets.ties.iter().for_each(|&tie| tie_of[tie.start..tie.end].fill(Some(tie)));

        let blocks: Vec<Block> =
            splits.chunks(LANES).map(|splits| Block::new(splits, &place, &sets.ties, &tie_of)).collect();
        require!(
            blocks.iter().any(|block| block.pairs != [0; LANES]),
            "no fold has an event and a person who was followed for longer, so there is no C-index"
        );
        let mut is_event: Vec<f32> = tie_of.iter().map(|tie| f32::from(tie.is_some())).collect();
        let mut stretched_events = vec![Lanes::default(); rows.len().div_ceil(LANES)];
        let mut stretched_rows = stretched_events.clone();
        stretch(&is_event, &mut stretched_events);
        stretch(&vec![1.0; rows.len()], &mut stretched_rows);
        is_event.resize(rows.len().next_multiple_of(STRIDE), 0.0);
        let events = tie_of.into_iter().flatten().collect();
        Ok(Self { cohort, rows, events, is_event, stretched_events, stretched_rows, blocks })
    }
}
