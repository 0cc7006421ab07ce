//! The one-file Bactolens model format.
