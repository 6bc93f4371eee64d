"""A linkage's problem for a baseline: the shared equations of its loops, in floating point."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import sympy

import algebra
from mechanisms.bulk.preparation import FAMILIES
from mechanisms.equations.formulation import point_names, pose_names
from mechanisms.kinematics.machine import Machine
from mechanisms.kinematics.numeric import linearised


class Turned(NamedTuple):
    rotation: np.ndarray


class Assembled(NamedTuple):
    """As much of a mode as is graded."""

    points: dict[str, np.ndarray]
    bodies: dict[str, Turned]


class _Polynomials:
    """Several polynomials as one matrix over their monomials."""

    def __init__(self, polynomials: Sequence[Any]) -> None:
        terms = [dict(polynomial.terms()) for polynomial in polynomials]
        monomials = list(dict.fromkeys(monomial for own in terms for monomial in own))
        self._exponents = np.array(monomials, dtype=int)
        self._coefficients = np.array([[float(own.get(monomial, 0)) for own in terms] for monomial in monomials])

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return (values[..., None, :] ** self._exponents).prod(axis=-1) @ self._coefficients


class LoopClosure:
    """A point holds the unknowns of the linkage's system."""

    def __init__(self, mechanism: Machine, seed: int) -> None:
        self.mechanism, self._random = mechanism, np.random.default_rng(seed)
        formulation, columns, _ = FAMILIES.formulation(mechanism, mechanism.linkage)
        system, ring = formulation.system, formulation.system.ring
        # Projective unknowns have no scale of their own.
        unit = [sum(ring[x] ** 2 for x in system.projective) - 1] if system.projective else []
        self._equations = _Polynomials([*system.equations, *unit])
        self._tops, self._bottoms = map(_Polynomials, zip(*system.outputs.values()))
        self._outputs, self._names = tuple(system.outputs), ring.names
        self._unknowns = [ring.names.index(x) for x in system.unknowns]
        self._constants = {x: algebra.approximately(x).real for x in ring.constants}
        self._forms = [(column, sympy.cos(column), sympy.sin(column)) for column in columns]

    def _values(self, points: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        """Of all the ring's variables, along the last axis."""
        known = dict(self._constants)
        for forms, value in zip(self._forms, inputs):
            known.update(zip(forms, (value, np.cos(value), np.sin(value))))
        values = np.zeros((*points.shape[:-1], len(self._names)), dtype=points.dtype)
        values[:] = [0 if k in self._unknowns else known[name] for k, name in enumerate(self._names)]
        values[..., self._unknowns] = points
        return values

    def random_points(self, count: int) -> np.ndarray:
        return self._random.normal(size=(count, len(self._unknowns)))

    def linearised(self, points: np.ndarray, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The errors and the Jacobian at each point. An error is a relative distance, to first order."""
        errors, jacobians = linearised(lambda nudged: self._equations(self._values(nudged, inputs)), points)
        scales = np.linalg.norm(jacobians * np.maximum(np.abs(points), 1)[:, None], axis=2)
        scales[scales == 0] = 1
        return errors / scales, jacobians / scales[..., None]

    def _evaluated(self, points: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        values = self._values(points, inputs)
        return self._tops(values) / self._bottoms(values)

    def turning(self, points: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        """Grows as the bodies turn away from the frames in which they were given."""
        size = self.mechanism.motion.dimensions
        entries = {row[k] for body in self.mechanism.linkage.bodies for k, row in enumerate(pose_names(body, size))}
        diagonal = [name in entries for name in self._outputs]
        return -self._evaluated(points, inputs)[:, diagonal].sum(axis=1)

    def assemblies(self, points: np.ndarray, inputs: np.ndarray) -> list[Assembled]:
        values, size = self._evaluated(points, inputs), self.mechanism.motion.dimensions
        linkage, index = self.mechanism.linkage, {name: k for k, name in enumerate(self._outputs)}
        named = {name: point_names(name, size) for name in linkage.carriers}
        places = {name: [index[x] for x in own] for name, own in named.items() if own[0] in index}
        poses = {name: pose_names(name, size) for name in linkage.bodies}
        turns = {name: [[index[x] for x in r[:-1]] for r in own] for name, own in poses.items() if own[0][0] in index}
        return [
            Assembled({name: row[k] for name, k in places.items()}, {name: Turned(row[k]) for name, k in turns.items()})
            for row in values
        ]
