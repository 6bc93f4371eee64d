"""Elimination by determinants."""
