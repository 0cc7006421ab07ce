//! How fit a trap is for training, after Algorithm 1 of Hallström et al.

use crate::Growth;

/// The paper's limits in pixels, for its crops of 52 columns. They scale with the crop.
const PAPER_COLS: f32 = 52.0;
const EMPTY_BELOW: f32 = 25.0;
const LEAST_LAST_EXTENT: f32 = 250.0;
/// The paper discards a trap that is empty in more than 15 of 36 frames.
const MOST_EMPTY_SHARE: f32 = 15.0 / 36.0;

/// A score from 0 to 1 for a trap whose crop has these rows and columns, and whose stain covers
/// `stained_rows` of them: the mean of the stained share and of the growth's steadiness.
///
/// Steadiness sums the signed square roots of the extent's steps, so that many small ones beat a
/// jump, and is 1 for a trap that fills at an even pace from the first frame to the last. The score
/// is 0 if the trap is too often empty, ends shorter than it began, or ends too short.
pub fn quality(growth: &Growth, stained_rows: usize, (rows, cols): (usize, usize)) -> f32 {
    let frames = 0..growth.cells.len();
    let extents: Vec<f32> = frames.map(|at| growth.extent(at).unwrap_or(0) as f32).collect();
    let (Some(&first), Some(&last)) = (extents.first(), extents.last()) else { return 0.0 };
    let scale = cols as f32 / PAPER_COLS;
    let empty = extents.iter().filter(|&&extent| extent < EMPTY_BELOW * scale).count();
    if empty as f32 > MOST_EMPTY_SHARE * extents.len() as f32
        || last < first
        || last < LEAST_LAST_EXTENT * scale
    {
        return 0.0;
    }
    let steps = extents.windows(2).map(|pair| pair[1] - pair[0]);
    let roots: f32 = steps.map(|step| step.abs().sqrt().copysign(step)).sum();
    let steadiness = roots / (((extents.len() - 1) * rows).max(1) as f32).sqrt();
    let stained = stained_rows as f32 / rows.max(1) as f32;
    (steadiness.clamp(0.0, 1.0) + stained.min(1.0)) / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn score(extents: &[usize], stained_rows: usize) -> f32 {
        let cells = extents.iter().map(|&extent| Some(0..extent)).collect();
        quality(&Growth { cells }, stained_rows, (1000, 52))
    }

    #[test]
    fn small_steps_and_a_long_stain_score_high() {
        assert!((score(&[0, 250, 500, 750, 1000], 1000) - 1.0).abs() < 1e-6);
        let steady = score(&[100, 300, 500, 700, 900], 800);
        assert!(steady > score(&[100, 100, 100, 900, 900], 800));
        assert!(steady > score(&[100, 900, 100, 700, 900], 800));
        assert!(steady > score(&[100, 300, 500, 700, 900], 400));
    }

    #[test]
    fn each_abnormal_trap_scores_zero() {
        assert!(score(&[24, 24, 100, 200, 250], 200) > 0.0);
        assert_eq!(score(&[24, 24, 24, 200, 250], 200), 0.0);
        assert_eq!(score(&[24, 24, 100, 200, 249], 200), 0.0);
        assert_eq!(score(&[500, 600, 700, 800, 499], 400), 0.0);
        assert_eq!(score(&[], 0), 0.0);
    }
}
