"""Arithmetic modulo many primes at once, and the way back to the rationals."""
