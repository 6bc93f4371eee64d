"""What every mechanism offers beyond one set of inputs."""

from typing import Any

from mechanisms.kinematics.machine import Machine
lazy from mechanisms.bulk.count_map import CountMap, count_map
lazy from mechanisms.bulk.results import Bulk
lazy from mechanisms.bulk.solver import solve_many
lazy from mechanisms.bulk.tracking import Track, track


class Assembly(Machine):
    def forward_many(self, inputs: Any, **options: Any) -> Bulk:
        """The real modes for each row of inputs, certified. Takes `workers`, `progress`, `timeout` and `chunk`."""
        return solve_many(self, inputs, **options)

    def track(self, inputs: Any, start: Any, **options: Any) -> Track:
        """Follow the mode nearest to `start` while the inputs move in straight lines from row to row."""
        return track(self, inputs, start, **options)

    def count_map(self, ranges: Any, samples: int = 200, inputs: Any = None, **options: Any) -> CountMap:
        """The number of real modes over two inputs, as in {0: (1, 2), 1: (1, 3)}. The others stay at `inputs`."""
        return count_map(self, ranges, samples, inputs, **options)
