//! The genetic search, against a fitness that records what it is asked.

use evopanel_core::random::{Purpose, stream};
use evopanel_core::search::{Budget, Cached, Fitness, Found, Settings, Space, exact, published};
use evopanel_core::{Error, Result, Watch};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const PAPER: Settings = Settings {
    population: 50,
    generations: 300,
    tournament: 2,
    crossover_rate: 0.9,
    mutation_rate: 0.1,
    elites: 1,
    start_density: 0.5,
};
const SPACE: Space =
    Space { features: &[0; 37], most_chosen: 37, may_be_empty: false, penalty: 0.005, budget: None };

/// Every seventh candidate is worth 0.1. Keeps each batch that it scores.
struct Recorder<'a>(&'a mut Vec<Vec<Vec<u32>>>);

impl Fitness for Recorder<'_> {
    fn score(&mut self, panels: &[&[u32]]) -> Result<Vec<f64>> {
        self.0.push(panels.iter().map(|panel| panel.to_vec()).collect());
        Ok(panels
            .iter()
            .map(|panel| panel.iter().filter(|&bit| bit % 7 == 0).count() as f64 / 10.0)
            .collect())
    }
}

fn run(settings: Settings, space: Space, seed: u64) -> (Found, Vec<Vec<Vec<u32>>>) {
    let (mut batches, mut random) = (Vec::new(), stream(seed, 0, Purpose::Search));
    let found =
        published::run(&settings, &space, &mut Recorder(&mut batches), &mut random, &Watch::default());
    (found.unwrap(), batches)
}

fn as_bits(panel: &[u32]) -> u64 {
    panel.iter().map(|bit| 1 << bit).sum()
}

#[test]
fn it_reaches_a_planted_optimum() {
    assert_eq!(run(PAPER, SPACE, 0).0.panel, [0, 7, 14, 21, 28, 35]);
}

#[test]
fn founders_have_the_start_density() {
    let settings = Settings { population: 2000, generations: 0, start_density: 0.3, ..PAPER };
    let founders = &run(settings, SPACE, 0).1[0];
    for bit in [0, 18, 36] {
        let share = founders.iter().filter(|panel| panel.contains(&bit)).count() as f64 / 2000.0;
        assert!((share - 0.3).abs() < 0.04, "bit {bit} is set in {share}");
    }
}

#[test]
fn mutation_flips_one_bit_in_a_tenth_of_children() {
    let batches =
        run(Settings { population: 2000, generations: 1, crossover_rate: 0.0, ..PAPER }, SPACE, 0).1;
    assert!((150..250).contains(&batches[1].len()));
    for child in &batches[1] {
        assert!(batches[0].iter().any(|parent| (as_bits(parent) ^ as_bits(child)).count_ones() == 1));
    }
}

#[test]
fn crossover_exchanges_an_inner_stretch() {
    let settings = Settings { population: 2, generations: 1, tournament: 1, mutation_rate: 0.0, ..PAPER };
    let mut crossed = 0;
    for seed in 0..200 {
        let batches = run(settings, SPACE, seed).1;
        let [mother, father] = [0, 1].map(|slot| as_bits(&batches[0][slot]));
        let [first, second] = &batches[1][..] else { continue };
        let mut stretches = (1..37).flat_map(|to| (1..to).map(move |from| (1_u64 << to) - (1 << from)));
        assert!(stretches.any(|stretch| {
            let swapped = (mother ^ father) & stretch;
            [first, second].iter().any(|child| as_bits(child) == mother ^ swapped)
        }));
        assert_eq!(as_bits(first) ^ as_bits(second), mother ^ father);
        crossed += 1;
    }
    assert!((150..195).contains(&crossed), "{crossed} of 200 pairs were crossed");
}

#[test]
fn the_cache_scores_each_panel_once_and_changes_nothing() {
    let (mut batches, mut random) = (Vec::new(), stream(0, 0, Purpose::Search));
    let found = published::run(
        &PAPER,
        &SPACE,
        &mut Cached::new(Recorder(&mut batches)),
        &mut random,
        &Watch::default(),
    );
    assert_eq!(found.unwrap(), run(PAPER, SPACE, 0).0);
    let scored = batches.concat();
    assert_eq!(scored.iter().collect::<std::collections::HashSet<_>>().len(), scored.len());
}

#[test]
fn a_cancelled_run_gives_no_result() {
    let watch = Watch::default();
    watch.cancel();
    let found = published::run(
        &PAPER,
        &SPACE,
        &mut Recorder(&mut Vec::new()),
        &mut stream(0, 0, Purpose::Search),
        &watch,
    );
    assert_eq!(found, Err(Error::Cancelled));
}

#[test]
fn the_exact_search_scores_each_affordable_panel_once() {
    // The first three features share one test.
    let tests = [0, 0, 0, 1, 2, 3, 4, 5].map(|test| vec![test]).to_vec();
    let budget = Budget { limit: 5.0, prices: vec![3.0, 1.0, 1.0, 2.0, 4.0, 2.0], tests };
    let space = Space { features: &[0, 1, 2, 3, 4, 5, 6, 7], most_chosen: 4, budget: Some(&budget), ..SPACE };
    let mut batches = Vec::new();
    let top = exact::run(&space, 2, &mut Recorder(&mut batches), &Watch::default()).unwrap();
    let cost = |bits: u64| {
        let alone = (3..8).filter(|bit| bits >> bit & 1 == 1).map(|bit| budget.prices[bit - 2]);
        alone.sum::<f64>() + if bits & 7 > 0 { 3.0 } else { 0.0 }
    };
    let mut scored: Vec<u64> = batches.concat().iter().map(|panel| as_bits(panel)).collect();
    scored.sort_unstable();
    assert_eq!(
        scored,
        (1..256_u64).filter(|&bits| bits.count_ones() <= 4 && cost(bits) <= 5.0).collect::<Vec<_>>()
    );
    assert_eq!([&top[0].panel[..], &top[1].panel], [&[0, 7][..], &[0, 1, 7]]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_scored_panel_is_sorted_non_empty_and_within_the_cap(
        seed: u64,
        candidates in prop_oneof![1..5_usize, 5..600_usize],
        most_chosen in 1..9_usize,
        population in 3..20_usize,
        elites in 0..3_usize,
        mutation_rate in 0.0..=1.0,
    ) {
        let settings = Settings { population, elites, mutation_rate, generations: 20, ..PAPER };
        let (found, batches) = run(settings, Space { features: &vec![0; candidates], most_chosen, ..SPACE }, seed);
        for panel in batches.concat() {
            prop_assert!((1..=most_chosen).contains(&panel.len()));
            prop_assert!(panel.is_sorted_by(|a, b| a < b) && (panel[panel.len() - 1] as usize) < candidates);
        }
        prop_assert!(batches.concat().contains(&found.panel));
        prop_assert!(found.history.is_sorted_by(|a, b| a.fitness <= b.fitness));
    }
}
