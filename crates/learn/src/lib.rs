//! Grouped splits, scores with intervals, and calibration.
