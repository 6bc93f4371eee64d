"""Gröbner bases: F4 modulo one prime, and its trace, which is replayed modulo many."""
