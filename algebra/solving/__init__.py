"""The choice of route from a System to its solutions, and the audit of a stored result."""
