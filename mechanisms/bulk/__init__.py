"""Many rows of inputs at once."""
