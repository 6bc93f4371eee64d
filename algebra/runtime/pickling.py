"""Importing this teaches pickle the python-flint types that systems and results hold."""

import copyreg
from typing import Any

import flint


def _polynomial(kind: Any, context: tuple[Any, ...], terms: dict[Any, Any]) -> Any:
    return kind.get(*context).from_dict(terms)


def _reduce_polynomial(polynomial: flint.fmpq_mpoly | flint.nmod_mpoly) -> tuple[Any, ...]:
    ring = polynomial.context()
    modulus = [ring.modulus()] if isinstance(polynomial, flint.nmod_mpoly) else []
    return _polynomial, (type(ring), (ring.names(), *modulus, ring.ordering().value), polynomial.to_dict())


copyreg.pickle(flint.fmpq_mpoly, _reduce_polynomial)
copyreg.pickle(flint.nmod_mpoly, _reduce_polynomial)
copyreg.pickle(flint.fmpz_poly, lambda p: (flint.fmpz_poly, (p.coeffs(),)))
copyreg.pickle(flint.fmpq_poly, lambda p: (flint.fmpq_poly, (p.coeffs(),)))
copyreg.pickle(flint.fmpz_mat, lambda m: (flint.fmpz_mat, (m.tolist(),)))
copyreg.pickle(flint.arb, lambda x: (flint.arb, (x.mid().man_exp(), x.rad().man_exp())))
copyreg.pickle(flint.acb, lambda z: (flint.acb, (z.real, z.imag)))
