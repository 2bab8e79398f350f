//! The 64-bit fits and the guided search, against closed forms and enumeration.

use evopanel_core::adjustment::Rows;
use evopanel_core::adjustment::stepwise::{Stepwise, Thresholds};
use evopanel_core::cohort::Table;
use evopanel_core::random::{Purpose, stream};
use evopanel_core::search::{Fitness, Guide, Screening, Settings, Space, exact, memetic};
use evopanel_core::stats::logistic::{self, Penalty, Response};
use evopanel_core::{Result, Watch};
use nalgebra::{DMatrix, DVector};
use rand::RngExt;

const ROWS: usize = 200;
const WIDTH: usize = 12;

/// Standardised, correlated columns, and a response that the third and the eighth explain in part.
fn regression(seed: u64) -> (DMatrix<f64>, DVector<f64>) {
    let mut random = stream(seed, 0, Purpose::Search);
    let mut noise = |columns| DMatrix::<f64>::from_fn(ROWS, columns, |_, _| random.random_range(-1.0..1.0));
    let mut columns = noise(WIDTH) + noise(1) * DMatrix::repeat(1, WIDTH, 0.7);
    for mut column in columns.column_iter_mut() {
        column.add_scalar_mut(-column.mean());
        column /= column.norm() / (ROWS as f64).sqrt();
    }
    let response = columns.column(2) - 0.5 * columns.column(7) + noise(1).column(0);
    (columns, response.add_scalar(-response.mean()))
}

fn residual_squares(columns: &DMatrix<f64>, response: &DVector<f64>, panel: &[usize]) -> f64 {
    let chosen = columns.select_columns(panel);
    let slopes = chosen.tr_mul(&chosen).cholesky().unwrap().solve(&chosen.tr_mul(response));
    (response - chosen * slopes).norm_squared()
}

struct Explained<'a>(&'a DMatrix<f64>, &'a DVector<f64>);

impl Fitness for Explained<'_> {
    fn score(&mut self, panels: &[&[u32]]) -> Result<Vec<f64>> {
        let positions = |panel: &[u32]| Vec::from_iter(panel.iter().map(|&at| at as usize));
        Ok(panels
            .iter()
            .map(|panel| 1.0 - residual_squares(self.0, self.1, &positions(panel)) / self.1.norm_squared())
            .collect())
    }
}

fn with_guide<T>(
    columns: &DMatrix<f64>,
    response: &DVector<f64>,
    work: impl FnOnce(&mut Guide, &[u32]) -> T,
) -> T {
    let bounds = Vec::from_iter(0..=WIDTH as u32);
    let table = Table::new(columns.as_slice(), ROWS).unwrap();
    let screening = Screening { columns: table, response: response.as_slice(), bounds: &bounds };
    work(&mut Guide::new(screening, &bounds[..WIDTH], &[]), &bounds[..WIDTH])
}

#[test]
fn the_guide_first_suggests_what_least_squares_would_add() {
    for seed in 0..10 {
        let (columns, response) = regression(seed);
        with_guide(&columns, &response, |guide, _| {
            assert_eq!(guide.ranking(&[])[0], 2);
            assert_eq!(guide.ranking(&[2])[0], 7);
            assert_eq!(guide.ranking(&[2, 7]).len(), WIDTH - 2);
        });
    }
}

#[test]
fn the_memetic_search_finds_what_enumeration_does() {
    let settings = Settings {
        population: 8,
        generations: 200,
        tournament: 2,
        crossover_rate: 0.9,
        mutation_rate: 0.3,
        elites: 1,
        start_density: 0.2,
    };
    for seed in 0..10 {
        let (columns, response) = regression(seed);
        with_guide(&columns, &response, |guide, features| {
            let space = Space { features, most_chosen: 4, may_be_empty: false, penalty: 0.001, budget: None };
            let (fitness, watch) = (&mut Explained(&columns, &response), &Watch::default());
            let random = &mut stream(seed, 0, Purpose::Search);
            let found = memetic::run((&settings, 1), &space, guide, fitness, random, watch).unwrap();
            assert_eq!(found.panel, exact::run(&space, 1, fitness, watch).unwrap()[0].panel);
        });
    }
}

#[test]
fn each_step_of_a_selection_has_the_f_of_two_least_squares_fits() {
    let (columns, response) = regression(0);
    let mut stepwise = Stepwise::default();
    let data = Rows::new(Table::new(columns.as_slice(), ROWS).unwrap());
    let thresholds = Thresholds { enter: &[1.0; ROWS], stay: &[0.0; ROWS] };
    stepwise.select(&data, response.as_slice(), &Vec::from_iter(0..ROWS as u32), thresholds);
    assert_eq!(stepwise.chosen[..2], [2, 7]);
    let mut before = response.norm_squared();
    for (size, step) in (1..).zip(&stepwise.steps) {
        let after = residual_squares(&columns, &response, &stepwise.chosen[..size]);
        let expected = (before - after) / after * (ROWS - size - 1) as f64;
        assert!((step.f / expected - 1.0).abs() < 1e-9);
        before = after;
    }
}

/// The fit to a table of counts: unexposed controls and cases, and then exposed ones.
fn two_by_two(counts: [usize; 4], penalty: Penalty) -> logistic::Fit {
    let cells = counts.iter().enumerate().flat_map(|(cell, &count)| std::iter::repeat_n(cell, count));
    let (exposed, chances): (Vec<f64>, Vec<f64>) =
        cells.map(|cell| ((cell / 2) as f64, (cell % 2) as f64)).unzip();
    let response = Response {
        chances: &chances,
        offsets: &vec![0.0; chances.len()],
        weights: &vec![1.0; chances.len()],
    };
    logistic::fit(Table::new(&exposed, exposed.len()).unwrap(), response, penalty).unwrap()
}

#[test]
fn a_logistic_slope_is_the_log_odds_ratio_with_woolfs_error() {
    let fit = two_by_two([30, 10, 12, 20], Penalty::Ridges(&[0.0]));
    assert!((fit.coefficients[1] - 5.0_f64.ln()).abs() < 1e-8 && !fit.separated);
    let variance: f64 = [30.0, 10.0, 12.0, 20.0].map(f64::recip).iter().sum();
    assert!((fit.standard_errors[1] - variance.sqrt()).abs() < 1e-8);
}

#[test]
fn under_separation_firth_adds_a_half_to_each_cell() {
    assert!(two_by_two([9, 0, 0, 6], Penalty::Ridges(&[0.0])).separated);
    let expected = (9.5_f64 * 6.5 / 0.25).ln();
    assert!((two_by_two([9, 0, 0, 6], Penalty::Firth).coefficients[1] - expected).abs() < 1e-6);
}
