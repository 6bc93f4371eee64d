"""The critical pairs that are still to be reduced, thinned by Gebauer and Möller's criteria."""

from typing import Any

import numpy as np

from algebra.bases.buffer import Buffer
from algebra.bases.monomials import degrees_of, divides, lcm_word
from algebra.runtime.compiling import kernel


@kernel
def _update(leads: Any, needed: Any, new: int, pairs: Any, count: int, lcms: Any, coprime: Any) -> int:
    """Add element `new`, and return the number of pairs. A pair is its lcm's words, then two elements."""
    words = leads.shape[1]
    for i in range(new):
        coprime[i] = True
        for w in range(words):
            lcms[i, w] = lcm_word(leads[i, w], leads[new, w])
            coprime[i] &= lcms[i, w] == leads[i, w] + leads[new, w]
    kept = 0
    for k in range(count):
        chained = (
            divides(leads, new, pairs, k, words)
            and not divides(pairs, k, lcms, np.int64(pairs[k, words]), words)
            and not divides(pairs, k, lcms, np.int64(pairs[k, words + 1]), words)
        )
        if not chained:
            for w in range(words + 2):
                pairs[kept, w] = pairs[k, w]
            kept += 1
    for i in range(new):
        useful = needed[i] and not coprime[i]
        j = 0
        while useful and j < new:
            if j != i and needed[j] and divides(lcms, j, lcms, i, words):
                # Of equal lcms the first stays, unless the product criterion removes them all.
                useful = j > i and not coprime[j] and divides(lcms, i, lcms, j, words)
            j += 1
        if useful:
            for w in range(words):
                pairs[kept, w] = lcms[i, w]
            pairs[kept, words] = i
            pairs[kept, words + 1] = new
            kept += 1
    for i in range(new):
        if divides(leads, new, leads, i, words):
            needed[i] = False
    return kept


class Pairs:
    """A growing basis, as polynomial numbers with their leading monomials, and its pairs."""

    def __init__(self, words: int) -> None:
        self._words = words
        self._polynomials = Buffer(np.int64)
        self._leads = Buffer(np.uint64, words)
        self._needed = Buffer(np.bool_)
        self._pairs = Buffer(np.uint64, words + 2)

    @property
    def basis(self) -> np.ndarray:
        """The polynomials whose leading monomials no later one divides."""
        return self._polynomials.filled[self._needed.filled]

    def add(self, polynomial: int, lead: np.ndarray) -> None:
        new = self._leads.size
        self._polynomials.extend([polynomial])
        self._leads.extend([lead])
        self._needed.extend([True])
        self._pairs.reserve(new)
        scratch = np.empty((new, self._words), dtype=np.uint64), np.empty(new, dtype=np.bool_)
        arrays = self._leads.array, self._needed.array, new, self._pairs.array
        self._pairs.size = _update(*arrays, self._pairs.size, *scratch)

    def lowest_degree(self) -> float:
        return int(degrees_of(self._pairs.filled[:, : self._words]).min()) if self._pairs.size else np.inf

    def take(self, degree: float) -> tuple[np.ndarray, np.ndarray]:
        """Remove the pairs of this degree. Returns their halves: a polynomial and an lcm each."""
        pairs = self._pairs.filled
        chosen = degrees_of(pairs[:, : self._words]) == degree
        taken, rest = pairs[chosen], pairs[~chosen]
        self._pairs.size = 0
        self._pairs.extend(rest)
        polynomials = self._polynomials.filled[taken[:, self._words :].astype(np.int64).ravel()]
        return polynomials, taken[:, : self._words].repeat(2, axis=0)
