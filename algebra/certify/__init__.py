"""Proofs that balls hold solutions, and mpmath's independent check."""
