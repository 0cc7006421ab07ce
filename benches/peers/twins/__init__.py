"""The zoo's networks in PyTorch, against which ours are checked and timed."""
