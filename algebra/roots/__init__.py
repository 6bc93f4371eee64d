"""The roots of a polynomial in one variable, isolated in balls."""
