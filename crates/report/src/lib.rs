//! Plots, overlays and the one-file HTML report.
