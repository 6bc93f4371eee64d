"""Removing unknowns while parameters stay symbols."""
