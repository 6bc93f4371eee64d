"""From a `Linkage` to polynomials."""
