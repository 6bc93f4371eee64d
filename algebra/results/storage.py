"""Results on disk: JSON with the problem, the exact representation and the enclosures.

Large integers are strings made by FLINT, since Python refuses to print or read more than 4300 digits.
"""

import json
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import flint
import mpmath
import sympy

from algebra import limits
from algebra.errors import InputError
from algebra.input.expansion import Expander
from algebra.input.files import read_text
from algebra.input.syntax import parse
from algebra.input.systems import exact
from algebra.quotient.representation import Representation
from algebra.results.solution import Solution
from algebra.rings.constants import text_of
from algebra.rings.number_field import NumberField
from algebra.rings.polynomials import Polynomial
from algebra.rings.system import Ratio, System
from algebra.rings.univariate import FieldPolynomial
from algebra.runtime.job import Job
lazy from algebra.results.solutions import Solutions

FORMAT = 1


@contextmanager
def atomically(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary file that takes the place of `path` once the block has finished."""
    target = Path(path).resolve()
    temporary = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def stored_file(path: str | os.PathLike[str]) -> Iterator[dict[str, Any]]:
    """The data in a result file. Whatever the block finds missing or malformed is an InputError."""
    text = read_text(path, limits.RESULT_BYTES)
    try:
        stored = json.loads(text)
        if stored["format"] != FORMAT:
            raise InputError("format", f"this release reads format {FORMAT}, not {stored['format']}")
        yield stored
    except InputError as error:
        raise InputError(f"{path}: {error.place}", error.cause) from None
    except KeyError as error:
        raise InputError(str(path), f"not a saved result: {error} is missing; save one with --out") from None
    except (ValueError, TypeError, IndexError, AttributeError, ArithmeticError, RecursionError) as error:
        raise InputError(str(path), f"not a saved result, or a damaged one: {str(error)[:200]}") from None


def exact_data(result: Solutions) -> dict[str, Any]:
    """What the printed JSON leaves out."""
    system, representation = result.system, result.representation
    data: dict[str, Any] = {
        "problem": {
            "unknowns": list(map(str, system.unknowns)),
            "constants": list(map(text_of, system.constants)),
            "equations": list(map(str, system.equations)),
            "nonzero": list(map(str, system.nonzero)),
            "outputs": {name: list(map(str, ratio)) for name, ratio in system.outputs.items()},
            "shown": list(system.shown),
            "square_roots": list(system.square_roots),
            "bound": system.bound,
        },
        "remarks": list(result.remarks),
        "enclosures": [
            {name: [_ball_text(ball.real), _ball_text(ball.imag)] for name, ball in solution.balls.items()}
            for solution in result
        ],
    }
    if representation is not None:
        field = representation.field
        polynomials = {"eliminant": [representation.polynomial], "numerators": representation.numerators}
        polynomials["weights"] = [representation.weights] if representation.weights else []
        data["representation"] = {
            "degree": representation.degree,
            "theta": text_of(field.theta),
            "minimal_polynomial": _texts(field.minimal_polynomial),
            "constants": list(map(_texts, field.elements)),
            "replaced": list(map(text_of, field.replaced)),
            "nearby_bits": field.nearby_bits,
            "real_field": field.is_real,
            **{key: [list(map(_texts, p.parts)) for p in group] for key, group in polynomials.items()},
        }
    return data


def _texts(polynomial: Any) -> list[str]:
    return list(map(str, polynomial.coeffs()))


def _ball_text(ball: flint.arb) -> list[str]:
    """Mantissa and binary exponent of the midpoint, then of the radius."""
    return [str(part) for exact_part in (ball.mid(), ball.rad()) for part in exact_part.man_exp()]


def _ball(texts: list[str]) -> flint.arb:
    parts = list(map(flint.fmpz, texts))
    if max(abs(parts[1]), abs(parts[3])) > limits.PRECISION_BITS * limits.SOLUTIONS:
        raise ValueError("an enclosure is out of range")
    return flint.arb((parts[0], parts[1]), (parts[2], parts[3]))


def fields_from(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of the Solutions that were stored."""
    system, digits = _system(stored["problem"]), int(stored["digits"])
    if not 0 < digits <= limits.OUTPUT_DIGITS:
        raise ValueError("digits is out of range")
    listed = tuple(
        Solution(
            {name: flint.acb(*map(_ball, balls[name])) for name in (*system.outputs, *system.shown)},
            system.shown,
            bool(entry["real"]),
            int(entry["multiplicity"]),
            mpmath.mpf(entry["residual"]),
            digits,
        )
        for entry, balls in zip(stored["solutions"], stored["enclosures"], strict=True)
    )
    representation = _representation(stored["representation"], system) if "representation" in stored else None
    fields = {key: int(stored[key]) for key in ("n_complex", "degree", "seed", "digits")}
    others = {"complete": str(stored["complete"]), "remarks": tuple(map(str, stored["remarks"]))}
    return {"listed": listed, "system": system, "representation": representation, **fields, **others}


def _system(problem: Mapping[str, Any]) -> System:
    unknowns = tuple(map(sympy.Symbol, problem["unknowns"]))
    constants = tuple(exact(text, "constants") for text in problem["constants"])
    names = [f"v{k}" for k in range(len(unknowns) + len(constants))]
    if not 0 < len(names) <= 3 * limits.UNKNOWNS + limits.CONSTANTS:
        raise ValueError("the number of unknowns is out of range")
    expander = Expander({name: sympy.Symbol(name) for name in names}, [], Job(0))

    def polynomial(text: str) -> Polynomial:
        numerator, denominator = expander.expand(parse(text, "problem"))
        return numerator / denominator

    return System(
        unknowns=unknowns,
        equations=tuple(map(polynomial, problem["equations"])),
        outputs={name: Ratio(*map(polynomial, ratio)) for name, ratio in problem["outputs"].items()},
        shown=tuple(problem["shown"]),
        nonzero=tuple(map(polynomial, problem["nonzero"])),
        constants=constants,
        square_roots=tuple(range(len(problem["square_roots"]))),
        bound=problem["bound"] and int(problem["bound"]),
    )


def _representation(data: Mapping[str, Any], system: System) -> Representation:
    def integers(texts: list[str]) -> flint.fmpz_poly:
        return flint.fmpz_poly(list(map(flint.fmpz, texts)))

    field = NumberField(
        integers(data["minimal_polynomial"]),
        exact(data["theta"], "theta"),
        tuple(flint.fmpq_poly(list(map(flint.fmpq, texts))) for texts in data["constants"]),
        bool(data["real_field"]),
        tuple(exact(text, "replaced") for text in data["replaced"]),
        int(data["nearby_bits"]),
    )
    (polynomial,), numerators, weights = (
        [FieldPolynomial(list(map(integers, parts)), field) for parts in data[key]]
        for key in ("eliminant", "numerators", "weights")
    )
    fits = all(len(p.parts) == field.degree for p in (polynomial, *numerators, *weights))
    if not (
        fits and 0 < polynomial.degree <= data["degree"] <= limits.SOLUTIONS and len(numerators) == len(system.unknowns)
    ):
        raise ValueError("the representation does not fit the problem")
    if field.minimal_polynomial.leading_coefficient() != 1 or len(field.elements) != len(system.constants):
        raise ValueError("the field does not fit the problem")
    return Representation(polynomial, tuple(numerators), weights[0] if weights else None, int(data["degree"]))
