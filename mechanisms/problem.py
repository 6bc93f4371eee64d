"""What all kinds share: they remember their description, so that results can be stored with it."""

import dataclasses
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import sympy

import algebra
from mechanisms import arguments
from mechanisms.pose import Placed, as_pose
lazy from mechanisms.deriving import derive
lazy from mechanisms.plots import gallery, roots


def fields_of(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


class Described:
    """Keeps the arguments that it was made with."""

    _given: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *positional: Any, **keywords: Any) -> Self:
        described = super().__new__(cls)
        described._given = _snapshot(positional), _snapshot(keywords)
        return described

    def given(self) -> dict[str, Any]:
        """The arguments by name."""
        names = inspect.signature(type(self).__init__).parameters
        return dict(zip(list(names)[1:], self._given[0])) | self._given[1]

    def description(self) -> dict[str, Any]:
        """Plain data, with the keys of a mechanism file."""
        return plain_data(self.given())


def _snapshot(value: Any) -> Any:
    """A copy of the lists, tables and arrays, which the caller may go on changing."""
    if isinstance(value, Mapping):
        return {key: _snapshot(entry) for key, entry in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_snapshot, value))
    return value.copy() if hasattr(value, "shape") and hasattr(value, "copy") else value


def plain_data(value: Any) -> Any:
    if isinstance(value, Described):
        return value.description()
    if isinstance(value, Placed):
        size = len(value.position)
        rotation, position = as_pose(value).exact
        return plain_data({"position": position[:size], "rotation": [row[:size] for row in rotation[:size]]})
    if isinstance(value, Mapping):
        return {key: plain_data(entry) for key, entry in value.items() if entry is not None}
    if hasattr(value, "as_matrix"):
        return plain_data(value.as_matrix())
    if isinstance(value, sympy.Poly):
        return plain_data(value.as_expr())
    if arguments.is_list(value):
        return [plain_data(entry) for entry, _ in arguments.items(value, "")]
    return value if isinstance(value, str | bool) else algebra.text_of(algebra.exact(value, symbols=True))


class Problem(Described):
    kind: ClassVar[str]

    def solve(self, **options: Any) -> Answer:
        """Solve the problem as it was described."""
        raise NotImplementedError

    def changed(self, **keys: Any) -> Self:
        """The same problem with other values for some keys."""
        return arguments.build(type(self), self.given() | keys, "")

    def derive(self, *positional: Any, **options: Any) -> algebra.Derivation:
        """The polynomial, step by step, with any dimensions or inputs left as symbols."""
        return derive(self, *positional, **options)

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
        description = {"kind": self.mechanism.kind, **self.mechanism.description()}
        return super().as_stored() | {"mechanism": description, "request": plain_data(self.request)}
