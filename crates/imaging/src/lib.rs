//! Filters, warps, sub-pixel registration and augmentation.
