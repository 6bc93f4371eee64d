"""Vectors, frames and poses, and the checks of the numbers that describe them."""
