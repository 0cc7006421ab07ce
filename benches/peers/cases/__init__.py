"""The comparisons. Each module lists its own in `CASES`."""
