"""What all kinds share: they remember their description, so that results can be stored with it."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import sympy

import algebra
from mechanisms.geometry import arguments
from mechanisms.kinematics.deriving import derive
from mechanisms.model.described import Described, is_ours, plain_data
lazy from mechanisms.plots import gallery, roots
lazy from mechanisms.plots.pictures import Sheet


def fields_of(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


class Problem(Described):
    """`name` titles its pictures, and `units` labels their axes; neither changes a number."""

    kind: ClassVar[str]
    labels = ("name", "units")
    common_keys: tuple[str, ...] = labels
    name: str | None = None
    units: str | None = None

    def file_keys(self) -> dict[str, Any]:
        """The description with its kind: all that `from_description` needs to make the same problem."""
        return {"kind": next(filter(is_ours, type(self).__mro__)).kind, **self.description()}  # type: ignore[attr-defined]

    def solve(self, **options: Any) -> Answer:
        """Solve the problem as it was described."""
        raise NotImplementedError

    def solve_again(self, saved: Answer, **options: Any) -> Answer:
        """The question that a stored answer was for."""
        return self.solve(**saved.request, **options)

    def faults(self, saved: Answer, fresh: Answer, job: algebra.Job) -> list[str]:
        """What is wrong with a stored answer, given that of `solve_again`."""
        return algebra.discrepancies(saved, fresh, job)

    def changed(self, **keys: Any) -> Self:
        """The same problem with other values for some keys."""
        return arguments.build(self.maker(), self.given() | keys, "")

    def derive(self, *positional: Any, **options: Any) -> algebra.Derivation:
        """The polynomial, step by step, with any dimensions or inputs left as symbols."""
        return derive(self, *positional, **options)

    def system(self) -> algebra.System:
        raise NotImplementedError

    def changes_to_derive(self, changes: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
        """The user's changes to the description and any of its own, with notes on those."""
        return changes, []

    def inputs_to_derive(self, inputs: Any) -> list[sympy.Expr]:
        if inputs is not None:
            raise algebra.InputError("inputs", f"a problem of kind {self.kind} has none")
        return []

    def system_to_derive(self, inputs: Sequence[sympy.Expr], unknown: str | None) -> tuple[algebra.System, str]:
        """The system, and the unknown that is kept by default."""
        system = self.system()
        return system, system.shown[0]

    def roots_may_repeat(self, inputs: Sequence[sympy.Expr]) -> bool:
        return False

    def panels(self, result: Any) -> Sheet:
        """What a gallery shows of a result with real solutions."""
        raise NotImplementedError

    def restored(self, solutions: algebra.Solutions, stored: Mapping[str, Any]) -> Answer:
        """The answer, from what `Answer.as_stored` gave."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False, repr=False)
class Answer(algebra.Solutions[Any]):
    """Solutions with their problem. `request` holds what the call changed in the description or added to it."""

    mechanism: Any
    request: Mapping[str, Any]

    def plot(self, *positional: Any, **options: Any) -> Any:
        """A matplotlib figure of all real solutions."""
        return gallery(self, *positional, **options)

    def plot_roots(self, *positional: Any, **options: Any) -> Any:
        """A matplotlib figure of one unknown's values in the complex plane."""
        return roots(self, *positional, **options)

    def as_stored(self) -> dict[str, Any]:
        return super().as_stored() | {"mechanism": self.mechanism.file_keys(), "request": plain_data(self.request)}


def stored_request(stored: Mapping[str, Any], *needed: str) -> dict[str, Any]:
    """These keywords of the call that gave a stored result, and its tolerance. No other comes from a file."""
    return {key: stored["request"][key] for key in needed} | {"tolerance": stored["request"].get("tolerance")}
