"""What a dataset holds, as plain data. Any shard can be computed from it alone."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Any, Self

from algebra import InputError

# Within a format, keys and columns may be added, but none is removed and none changes its meaning.
FORMAT = 1
METADATA_KEY = b"eliminant"
# In a linkage, the order of these tables sets that of the inputs, the signs of joint values and the end body.
_ORDERED = ("bodies", "bars", "triangles", "joints", "measures")


def canonical(description: dict[str, Any]) -> dict[str, Any]:
    """With its keys sorted wherever their order means nothing, so that only another mechanism makes another dataset."""
    ordered = json.loads(json.dumps(description, sort_keys=True))
    for key in _ORDERED:
        if isinstance(table := description.get(key), dict):
            # The order of a body's points sets that of the modes.
            ordered[key] = {name: (table if key == "bodies" else ordered[key])[name] for name in table}
    return ordered


@dataclass(frozen=True)
class Plan:
    """`request` is what the user added to `sampling`, and `setup` what the sampler derived from that."""

    mechanism: dict[str, Any]
    samples: int
    seed: int
    sampling: str
    request: dict[str, Any]
    shard_rows: int
    setup: dict[str, Any]
    release: str
    format: int = FORMAT

    @property
    def shards(self) -> int:
        return -(-self.samples // self.shard_rows)

    def rows(self, shard: int) -> range:
        return range(shard * self.shard_rows, min((shard + 1) * self.shard_rows, self.samples))

    def differences(self, other: Plan) -> list[str]:
        """The fields that differ. Equality would overlook the order of a linkage's tables."""
        own, theirs = (vars(plan) | {"mechanism": json.dumps(canonical(plan.mechanism))} for plan in (self, other))
        return [key for key in own if own[key] != theirs[key]]

    def text(self) -> str:
        return json.dumps(dataclasses.asdict(self))

    @classmethod
    def from_text(cls, text: str | bytes, place: str) -> Self:
        try:
            stored = json.loads(text)
            is_newer = stored["format"] > FORMAT
            plan = None if is_newer else cls(**{field.name: stored[field.name] for field in dataclasses.fields(cls)})
            if plan and plan.shards > 0 and isinstance(plan.mechanism, dict):
                return plan
        except ValueError, KeyError, TypeError, ZeroDivisionError:
            is_newer = False
        if is_newer:
            raise InputError(place, f"format {stored['format']} needs a newer release; this one reads up to {FORMAT}")
        raise InputError(place, "this is no description of a dataset, or it is damaged")
