//! The area under the ROC curve, and each row's share in it.

use crate::Result;
use crate::error::require;

/// For each row, the weight of its rivals, and how much of that it is correctly ranked against.
///
/// A row's rivals are the rows of the other class in its set. A tie counts one half.
pub fn placements(scores: &[f64], is_case: &[bool], weights: &[f64], sets: &[u32]) -> Result<Vec<[f64; 2]>> {
    require!([is_case.len(), weights.len(), sets.len()] == [scores.len(); 3], "the rows do not match");
    require!(!scores.iter().any(|score| score.is_nan()), "a score is missing");
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_unstable_by(|&a, &b| sets[a].cmp(&sets[b]).then(scores[a].total_cmp(&scores[b])));
    let by_class = |rows: &[usize]| {
        let mut sums = [0.0; 2];
        rows.iter().for_each(|&row| sums[usize::from(is_case[row])] += weights[row]);
        sums
    };
    let mut placements = vec![[0.0; 2]; scores.len()];
    for set in order.chunk_by(|&a, &b| sets[a] == sets[b]) {
        let (total, mut below) = (by_class(set), [0.0; 2]);
        for tied in set.chunk_by(|&a, &b| scores[a] == scores[b]) {
            let level = by_class(tied);
            for &row in tied {
                let rival = usize::from(!is_case[row]);
                let beneath = below[rival] + level[rival] / 2.0;
                placements[row] = [total[rival], if is_case[row] { beneath } else { total[rival] - beneath }];
            }
            below = [below[0] + level[0], below[1] + level[1]];
        }
    }
    Ok(placements)
}

/// The share of case-control pairs in which the case scores higher.
pub fn auc(scores: &[f64], is_case: &[bool]) -> Result<f64> {
    let placements = placements(scores, is_case, &vec![1.0; scores.len()], &vec![0; scores.len()])?;
    let [pairs, won] = [0, 1].map(|part| placements.iter().map(|row| row[part]).sum::<f64>());
    require!(pairs > 0.0, "an AUC needs both cases and controls");
    Ok(won / pairs)
}
