"""Path tracking and Krawczyk's test in floating-point lanes."""
