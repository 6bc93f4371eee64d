"""A parallel mechanism: limbs between a base and a platform."""

from typing import Any

from mechanisms.api.assembly import Assembly
from mechanisms.geometry import arguments
from mechanisms.geometry.motions import MOTIONS
from mechanisms.kinematics.platform import Platform
from mechanisms.model.limbs import linkage_of_limbs
lazy from mechanisms.workspace.measuring import workspace_of
lazy from mechanisms.workspace.result import Workspace


class Mechanism(Assembly, Platform):
    """Any list of limbs. Inputs are the driven joints' values, limb by limb; angles are in radians.

    `motion` is what the platform is known to do: "spatial", "planar", "spherical" (about the origin),
    "translation" or "planar-translation". `tolerance` is the default for `forward` and `inverse`.
    """

    kind = "parallel"
    common_keys = ("name", "units", "inputs", "stroke", "cone", "tolerance", "home")

    def __init__(
        self,
        limbs: Any,
        motion: str = "spatial",
        inputs: Any = None,
        stroke: Any = None,
        cone: Any = None,
        tolerance: Any = None,
        home: Any = None,
    ) -> None:
        linkage = linkage_of_limbs(limbs, MOTIONS[arguments.choice(motion, "motion", MOTIONS)])
        super().__init__(linkage, inputs, stroke, cone, tolerance, home)

    def __repr__(self) -> str:
        return f"<{self.kind} mechanism with {len(self.limbs)} limbs and {len(self.driven)} inputs>"

    def workspace(self, *positional: Any, **options: Any) -> Workspace:
        """The poses that the limits allow; see `mechanisms.Workspace`."""
        return workspace_of(self, *positional, **options)


class Catalogued(Mechanism):
    """A kind whose joints are known, and with them its mobility."""

    is_general = False
