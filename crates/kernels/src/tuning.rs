//! Sizes to which work is blocked.

/// The floats that a task may expect to stay in its core's second cache.
pub(crate) const CACHE_LEN: usize = 1 << 17;

/// A map of more floats than this is likely to be far from the core, and is fetched ahead.
pub(crate) const LARGE_LEN: usize = 8 * CACHE_LEN;
