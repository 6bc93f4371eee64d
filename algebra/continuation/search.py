"""Looks for the solutions of a square system, first in the cheapest ways. Only what `Proved` accepts counts."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import flint
import numpy as np

from algebra.continuation.monodromy import Graph
from algebra.continuation.proved import Proved
from algebra.continuation.scaled import (
    CAREFUL,
    PRECISE,
    QUICK,
    Care,
    ComplexTerms,
    Homotopy,
    Scaled,
    as_kind,
    leading,
    values,
)
from algebra.homotopy.arithmetic import DOUBLE
from algebra.quotient.census import Census
from algebra.quotient.memory import Memory
from algebra.rings import shifted
from algebra.runtime.job import Job

_SAMPLE, _BATCH, _SEEDS = 32, 4096, 16
# Paths from the total degree cost about so many times less, for each solution, than monodromy does.
_MONODROMY_PATHS = 5
_FEW_PATHS = 1024
# So few are eliminated faster than monodromy finds them.
_FEW_SOLUTIONS = 100
_FIRST_MEMBERS, _MOST_MEMBERS = 3, 6
_MOST_REMEMBERED = 20_000
_ENDS = np.array([1, 0])


class Request(NamedTuple):
    """`census` is that of the equations if one was taken, or else whether it is known to be quick. If there are
    `starts`, the solutions are sought at those points alone. Unless it `is_forced`, a search that would be slower than
    elimination is not made."""

    census: Census | bool = False
    is_forced: bool = False
    starts: np.ndarray | None = None


class Member(NamedTuple):
    """A solved system, scaled, with all its solutions."""

    terms: Sequence[ComplexTerms]
    points: np.ndarray


class Search:
    def __init__(self, scaled: Scaled, job: Job, memory: Memory, request: Request) -> None:
        self._scaled, self._job, self.proved = scaled, job, Proved(scaled, job)
        self._random = np.random.default_rng(job.seed)
        self._lessons = memory.about((scaled.is_real, *(frozenset(terms) for terms in scaled.terms)))
        self.paths = math.prod(scaled.degrees)
        # Any line of start systems but the real one misses the singular ones.
        self._start = np.array([0, np.exp(1j * self._random.uniform(0.5, 2.6))])
        self._member, self._followed = self._lessons.member, set[Care]()
        self._may_search, self._is_forced = request.starts is None, request.is_forced
        if request.starts is not None:
            self.proved.add(as_kind(request.starts / scaled.sizes, DOUBLE))
            self.proved.insist()
        self._graphs: dict[float, Graph] = {}

    def remember(self) -> None:
        if len(self.proved) <= _MOST_REMEMBERED:
            self._lessons.member = Member(self._scaled.terms, self.proved.every_point())

    def _may_wander(self, solutions: int) -> bool:
        return self._is_forced or solutions > _FEW_SOLUTIONS

    def is_futile(self, solutions: int) -> bool:
        """Whether elimination is the quicker way to so many."""
        return self._may_search and self.paths > _FEW_PATHS and not self._may_wander(solutions)

    def _report(self, goal: int) -> None:
        self._job.checkpoint(f"following paths: {len(self.proved)} of {goal} solutions")

    @cached_property
    def _from_units(self) -> Homotopy:
        one, degrees = (0,) * self._scaled.size, enumerate(self._scaled.degrees)
        return self._scaled.from_system([{shifted(one, v, d): flint.arb(1), one: flint.arb(-1)} for v, d in degrees])

    def _total_degree(self, numbers: np.ndarray, care: Care) -> np.ndarray:
        """The ends of some paths from x^d = 1."""
        scaled = self._scaled
        turns = np.column_stack(np.unravel_index(numbers, scaled.degrees)) / scaled.degrees
        ends = self._from_units.follow(np.exp(2j * np.pi * turns), self._start, _ENDS, care, self._job)
        self.proved.add(ends)
        return leading(ends)

    def may_reach_bezout(self) -> bool:
        """Whether nearly all of a sample of the paths from the total degree end in simple solutions."""
        ends = self._total_degree(self._random.choice(self.paths, min(_SAMPLE, self.paths), replace=False), CAREFUL)
        return bool(np.isfinite(ends).all(axis=1).mean() > 0.9) and len(self.proved) > 0.8 * len(ends)

    def _follow_all(self, goal: int, is_done: Callable[[], bool], care: Care) -> None:
        """Paths that were lost, or that share their end, are followed again with more care if few solutions lack."""
        ends = []
        for start in range(0, self.paths, _BATCH):
            self._report(goal)
            ends.append(self._total_degree(np.arange(start, min(start + _BATCH, self.paths)), care))
            if is_done():
                return
        if care is PRECISE:
            self.proved.insist()
            return
        keys = np.round(np.vstack(ends) @ self._random.normal(size=self._scaled.size), 6)
        _, kinds, counts = np.unique(keys, return_inverse=True, return_counts=True)
        doubtful = np.flatnonzero((counts[kinds] > 1) | np.isnan(keys))
        if care is QUICK and len(doubtful) < max(goal // 2, 16):
            self._total_degree(doubtful, CAREFUL)

    def attempts(self, goal: int, is_done: Callable[[], bool]) -> Iterator[None]:
        """Yields after each way of searching, from the cheapest on. `goal` is how many solutions are expected."""
        if not self._may_search:
            return
        member, self._member = self._member, None
        if member is not None and len(member.points) <= goal:
            homotopy = self._scaled.from_system(member.terms)
            self.proved.add(homotopy.follow(member.points, self._start, _ENDS, QUICK, self._job))
        is_nearly_done = len(self.proved) > 0.9 * goal
        is_short = self.paths <= max(_MONODROMY_PATHS * goal, _FEW_PATHS) and not is_nearly_done
        for care in (QUICK, CAREFUL, PRECISE) if self.paths <= _FEW_PATHS else [QUICK] * is_short:
            if care not in self._followed and not is_done():
                self._followed.add(care)
                self._follow_all(goal, is_done, care)
                yield
        for weight in (1, 0) if self._may_wander(goal) else ():
            for members in range(_FIRST_MEMBERS, _MOST_MEMBERS + 1):
                is_too_general = self._monodromy(weight, members, goal, is_done)
                yield
                if is_too_general:
                    break
            else:
                graph = self._graphs[weight]
                fullest = max(range(1, len(graph.fibres)), key=[*map(len, graph.fibres)].__getitem__)
                if len(self.proved) > goal / 2:
                    graph.send(graph.fibres[fullest].points, graph.members[fullest], 0, PRECISE)
                self.proved.insist()
                yield

    def _arrive(self, member: int, ends: np.ndarray) -> np.ndarray:
        if member:
            return leading(ends)
        self.proved.add(ends)
        return self.proved.every_point()

    @cached_property
    def _other(self) -> list[ComplexTerms]:
        """A random system with the same monomials."""
        return [dict(zip(f, map(flint.arb, self._random.normal(0, 0.5, len(f)).tolist()))) for f in self._scaled.terms]

    def _monodromy(self, weight: float, members: int, goal: int, is_done: Callable[[], bool]) -> bool:
        """In the family F + b G = c, where any point solves some member and the loops reach every solution.

        `weight` is the size of b. A random G moves the large solutions too, but it may spoil a structure that keeps
        the solutions few. Returns whether the family has far more of them than the goal.
        """
        scaled, care = self._scaled, QUICK if members <= _FIRST_MEMBERS + 1 else CAREFUL
        if weight not in self._graphs:
            self._graphs[weight] = Graph(scaled.with_levels(self._other), scaled.size, self._arrive, self._job)
            self._graphs[weight].add_member(np.zeros(scaled.size + 1, dtype=complex))
        graph, most = self._graphs[weight], _MONODROMY_PATHS * (goal + _FEW_SOLUTIONS)
        graph.fibres[0].add(self.proved.every_point())
        while len(graph.members) <= members and not is_done():
            logarithms = self._random.normal(0, 0.5 if weight else 2, (_SEEDS, scaled.size))
            seeds = np.exp(logarithms + 2j * np.pi * self._random.random(logarithms.shape))
            b = weight * np.exp(2j * np.pi * self._random.random())
            solved = np.column_stack([np.full(_SEEDS, b), values(scaled.terms, seeds) + b * values(self._other, seeds)])
            graph.send(seeds, solved, graph.add_member(solved[0]), care)
        while not is_done() and max(map(len, graph.fibres)) < most and graph.step(goal, care, wanted=0):
            self._report(goal)
        return max(map(len, graph.fibres)) >= most
