"""A limb between the base and the platform, with the constraints that it puts on the platform's pose."""

import dataclasses
from collections.abc import Collection, Mapping
from functools import cached_property

from mechanisms.equations.reduction import Reduction, reduce_chain
from mechanisms.geometry.motions import Motion
from mechanisms.model.chains import Chain, Freedom, Scaled


@dataclasses.dataclass(frozen=True)
class PlacedLimb:
    """A limb inside a mechanism. `owners` numbers the joint that each freedom belongs to."""

    chain: Chain
    owners: tuple[int, ...]
    motion: Motion

    @property
    def driven(self) -> list[Freedom]:
        return [freedom for freedom in self.chain.freedoms if freedom.driven]

    def reduce(self, values: Mapping[str, Scaled], keep: Collection[str] = ()) -> Reduction:
        """The constraints, with the named joints held at these values and all others passive."""
        return reduce_chain(self.chain, self.motion, values, keep)

    @cached_property
    def symbolic(self) -> Reduction:
        """With the driven joints' symbols in place of their values."""
        return self.reduce({freedom.name: freedom.symbols for freedom in self.driven})
