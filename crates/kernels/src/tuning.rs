//! Sizes to which work is blocked.

/// The floats that a task may expect to stay in its core's second cache.
pub(crate) const CACHE_LEN: usize = 1 << 17;
