//! The area under the ROC curve of one set of scores.

use crate::Result;
use crate::error::require;

/// The share of case-control pairs in which the case scores higher. A tie counts one half.
pub fn auc(scores: &[f64], is_case: &[bool]) -> Result<f64> {
    require!(scores.len() == is_case.len(), "every score needs a label");
    require!(!scores.iter().any(|score| score.is_nan()), "a score is missing");
    let mut ranked: Vec<(f64, bool)> = scores.iter().copied().zip(is_case.iter().copied()).collect();
    ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut controls, mut cases, mut twice_won) = (0, 0, 0);
    for tied in ranked.chunk_by(|a, b| a.0 == b.0) {
        let tied_cases = tied.iter().filter(|row| row.1).count() as u64;
        let tied_controls = tied.len() as u64 - tied_cases;
        twice_won += tied_cases * (2 * controls + tied_controls);
        controls += tied_controls;
        cases += tied_cases;
    }
    require!(cases > 0 && controls > 0, "an AUC needs both cases and controls");
    Ok(twice_won as f64 / (2 * cases * controls) as f64)
}
