"""From a Gröbner basis to the univariate representation, by linear algebra in the quotient ring."""
