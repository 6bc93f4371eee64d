"""Any linkage, from its bodies and joints."""

from functools import cached_property
from typing import Any

from algebra import InputError
from mechanisms.api.assembly import Assembly
from mechanisms.equations.formulation import idle_bodies
from mechanisms.geometry import arguments
from mechanisms.geometry.motions import MOTIONS
from mechanisms.kinematics.inverse import WorkingMode
from mechanisms.kinematics.reaching import working_modes_for
from mechanisms.model.bodies import read_bodies, read_linkage


class Jointed(Assembly):
    """A mechanism whose bodies and joints all have names."""

    def inverse(
        self, target: Any, tolerance: Any = None, *, body: Any = None, point: Any = None, **options: Any
    ) -> list[WorkingMode]:
        """Every set of inputs that puts the named `point` at `target`, or gives the `body` the pose `target`.

        By default the body is the end. A target further than `tolerance` from what can be reached is an InputError.
        """
        return working_modes_for(self, target, body, point, tolerance, **options)

    @cached_property
    def idle(self) -> tuple[str, ...]:
        """The bodies that can spin without moving any other. Modes and the mobility do not count that."""
        return idle_bodies(self.linkage)

    @property
    def notes(self) -> list[str]:
        return [f"Idle spins are not counted: {', '.join(self.idle)}."] if self.idle else []


class Linkage(Jointed):
    """`bodies` has each body's points in its own frame; "ground" is fixed. A name on two bodies is a joint.

    `joints` has what differs from the default, which is R in the plane and on the sphere, and S in space.

    >>> four_bar = Linkage(
    ...     {"ground": {"A": [0, 0], "D": [4, 0]}},
    ...     {"A": {"driven": True}},
    ...     "planar",
    ...     bars={"crank": ["A", "B", 1], "coupler": ["B", "C", 4], "rocker": ["D", "C", 3]},
    ... )
    >>> four_bar.forward({"A": "90*deg"}).n_real
    2
    """

    kind = "linkage"

    def __init__(
        self,
        bodies: Any,
        joints: Any = None,
        motion: str = "spatial",
        inputs: Any = None,
        points: Any = None,
        bars: Any = None,
        triangles: Any = None,
        measures: Any = None,
        translating: Any = (),
        end: Any = None,
        tolerance: Any = None,
        home: Any = None,
    ) -> None:
        space = MOTIONS[arguments.choice(motion, "motion", ("spatial", "planar", "spherical"))]
        linkage = read_linkage(
            space, read_bodies(space, bodies, points, bars, triangles), joints, measures, translating, end
        )
        super().__init__(linkage, inputs, tolerance, home)
        if end is not None and self.end is None:
            raise InputError("end", f"{end} can spin idly, so it has no one pose")

    def __repr__(self) -> str:
        return f"<linkage with {len(self.linkage.bodies)} bodies and {len(self.driven)} inputs>"
