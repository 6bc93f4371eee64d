"""Monodromy: solutions that travel between a few members of a family come back as other solutions.

The members and the lines between them form a complete graph, after Duff, Hill, Jensen, Lee, Leykin and Sommars (2019).
No solution travels a line twice, in either direction.
"""

import itertools
from collections.abc import Callable

import numpy as np

from algebra.continuation.proved import Fibre, Orbit
from algebra.continuation.scaled import Care, Homotopy, leading
from algebra.runtime.job import Job

_DIGITS = 6
_MOST_AT_ONCE = 4096


class Graph:
    """`members` are rows of parameters. `arrive` takes a member's number and the ends of paths there, and returns the
    complex points that are to count."""

    def __init__(
        self, homotopy: Homotopy, size: int, arrive: Callable[[int, np.ndarray], np.ndarray], job: Job
    ) -> None:
        self._homotopy, self._size, self._arrive, self._job = homotopy, size, arrive, job
        self.members: list[np.ndarray] = []
        self.fibres: list[Fibre] = []
        # For each direction of each line, the solutions that have travelled it or have arrived by its reverse.
        self._done: dict[tuple[int, int], set[int]] = {}

    def add_member(self, parameters: np.ndarray, orbit: Orbit | None = None) -> int:
        number = len(self.members)
        self.members.append(parameters)
        self.fibres.append(Fibre(self._size, _DIGITS, orbit))
        self._done |= {line: set() for other in range(number) for line in ((other, number), (number, other))}
        return number

    def send(self, points: np.ndarray, starts: np.ndarray, member: int, care: Care) -> np.ndarray:
        """Solutions of other members, a row of `starts` for each. Returns their numbers at this one, or -1."""
        ends = self._homotopy.follow(points, starts, self.members[member], care, self._job)
        return self._arrived(member, ends)

    def _arrived(self, member: int, ends: np.ndarray) -> np.ndarray:
        self.fibres[member].add(self._arrive(member, ends))
        return self.fibres[member].find(leading(ends))

    def step(self, expected: int, care: Care, wanted: int | None = None) -> bool:
        """Follows the paths that are likeliest to end in a new solution, above all of the `wanted` member.

        False if none is left to follow."""
        promise = {
            (source, target): (1 + (target == wanted))
            * max(expected - len(self.fibres[target]), 1)
            / max(expected - len(done), 1)
            for (source, target), done in self._done.items()
            if len(done) < len(self.fibres[source])
        }
        if not promise:
            return False
        # One line to each member is enough, and a line's reverse would repeat its work.
        waiting = {line: sorted(set(range(len(self.fibres[line[0]]))) - self._done[line]) for line in promise}
        chosen: dict[tuple[int, int], list[int]] = {}
        for line in sorted(promise, key=lambda line: (-promise[line] * min(len(waiting[line]), 64), line)):
            total = sum(map(len, chosen.values()))
            is_fresh = line[::-1] not in chosen and all(line[1] != target for _, target in chosen)
            if not chosen or total < 32 or (is_fresh and total < expected / 8):
                chosen[line] = waiting[line][: min(_MOST_AT_ONCE, max(expected // 3, 32))]
        lines = [line for line, numbers in chosen.items() for _ in numbers]
        points = np.vstack([self.fibres[source].points[numbers] for (source, _), numbers in chosen.items()])
        starts, targets = np.array(self.members)[np.transpose(lines)]
        ends = self._homotopy.follow(points, starts, targets, care, self._job)
        cuts = [*itertools.accumulate(map(len, chosen.values()))][:-1]
        for ((source, target), numbers), arrived in zip(chosen.items(), np.split(ends, cuts)):
            self._done[source, target].update(numbers)
            self._done[target, source].update(set(self._arrived(target, arrived).tolist()) - {-1})
        return True
