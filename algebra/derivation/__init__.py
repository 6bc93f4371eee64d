"""One unknown's polynomial with the steps that led to it, typeset or as code."""
