//! Identify and count bacteria from images.
