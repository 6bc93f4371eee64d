"""Exact constants, their number field, and systems of polynomials in named variables."""
