//! Reads and writes microscope files, photos and tables.
