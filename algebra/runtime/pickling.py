"""Teaches pickle the python-flint types that systems and results hold."""

import copyreg
from typing import Any

import flint


def _polynomial(names: tuple[str, ...], ordering: str, terms: dict[Any, Any]) -> flint.fmpq_mpoly:
    return flint.fmpq_mpoly_ctx.get(names, ordering).from_dict(terms)


def _reduce_polynomial(polynomial: flint.fmpq_mpoly) -> tuple[Any, ...]:
    context = polynomial.context()
    return _polynomial, (context.names(), context.ordering().value, polynomial.to_dict())


def _residues(names: tuple[str, ...], prime: int, ordering: str, terms: dict[Any, Any]) -> flint.nmod_mpoly:
    return flint.nmod_mpoly_ctx.get(names, prime, ordering).from_dict(terms)


def _reduce_residues(polynomial: flint.nmod_mpoly) -> tuple[Any, ...]:
    context = polynomial.context()
    return _residues, (context.names(), context.modulus(), context.ordering().value, polynomial.to_dict())


def _ball(middle: tuple[Any, Any], radius: tuple[Any, Any]) -> flint.arb:
    return flint.arb(middle, radius)


def register() -> None:
    copyreg.pickle(flint.fmpq_mpoly, _reduce_polynomial)
    copyreg.pickle(flint.nmod_mpoly, _reduce_residues)
    copyreg.pickle(flint.fmpz_poly, lambda p: (flint.fmpz_poly, (p.coeffs(),)))
    copyreg.pickle(flint.fmpq_poly, lambda p: (flint.fmpq_poly, (p.coeffs(),)))
    copyreg.pickle(flint.fmpz_mat, lambda m: (flint.fmpz_mat, (m.tolist(),)))
    copyreg.pickle(flint.arb, lambda x: (_ball, (x.mid().man_exp(), x.rad().man_exp())))
    copyreg.pickle(flint.acb, lambda z: (flint.acb, (z.real, z.imag)))
