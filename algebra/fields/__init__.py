"""Exact constants and the number field that holds them."""
