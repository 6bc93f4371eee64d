"""Named kinds. Each only lists its limbs' joints; none has a solver of its own."""
