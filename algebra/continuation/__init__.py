"""Solving by paths: floating point finds the solutions, balls prove each, and a count says when all are there."""
