"""Ground truth for numeric solvers: datasets of certified modes, and a grader."""
