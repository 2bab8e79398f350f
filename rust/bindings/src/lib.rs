//! The extension module `evopanel._core`: arrays in and out, and nothing else.

mod adjustment;
mod arrays;
mod columns;
mod jobs;
mod search;
mod statistics;
mod survival;

#[pyo3::pymodule]
mod _core {
    use evopanel_core::adjustment::grid;

    #[pymodule_export]
    use crate::adjustment::{adjustment_grid, smote, stepwise_f, strata};
    #[pymodule_export]
    use crate::columns::{absolute_skewness, fill_gaps, known_means, known_ranges, standardise};
    #[pymodule_export]
    use crate::jobs::{simd_width, simd_widths};
    #[pymodule_export]
    use crate::search::{plan_splits, score_panels, search_panels, training_counts};
    #[pymodule_export]
    use crate::statistics::{auc, fit_correction, fit_logistic, lasso_choice, placements};
    #[pymodule_export]
    use crate::survival::{cox_derivatives, cox_hazards, fit_cox, fit_poisson, timed_placements};

    #[pymodule_export]
    const EXPLAINED: f64 = evopanel_core::stats::correction::EXPLAINED;
    #[pymodule_export]
    const GRID_FLAGS: (u8, u8, u8) = (grid::CALLED_CASE, grid::FELL_BACK, grid::NO_FEATURE);
    #[pymodule_export]
    #[expect(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
