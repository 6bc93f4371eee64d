"""What all kinds share: they remember their description, so that results can be stored with it."""

import dataclasses
import functools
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
    """Keeps the arguments that it was made with.

    A user's subclass may take any arguments, so those count that it hands to the nearest class of this package.
    """

    _given: dict[str, Any]

    def __init_subclass__(cls) -> None:
        if not _is_ours(cls) or "__init__" not in vars(cls):
            return
        initialise = cls.__init__
        names = list(inspect.signature(initialise).parameters)[1:]

        @functools.wraps(initialise)
        def recording(self: Described, *positional: Any, **keywords: Any) -> None:
            vars(self).setdefault("_given", _snapshot(dict(zip(names, positional)) | keywords))
            initialise(self, *positional, **keywords)

        cls.__init__ = recording  # type: ignore[method-assign, assignment]

    @classmethod
    def maker(cls) -> type[Self]:
        """The class that takes the `given` arguments."""
        ours = next(filter(_is_ours, cls.__mro__))
        return cls if cls.__init__ is ours.__init__ else ours  # type: ignore[misc]

    def given(self) -> dict[str, Any]:
        """The arguments by name."""
        return dict(self._given)

    def description(self) -> dict[str, Any]:
        """Plain data, with the keys of a mechanism file."""
        return plain_data(self.given())


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("mechanisms.")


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

    def file_keys(self) -> dict[str, Any]:
        """The description with its kind: all that `from_description` needs to make the same problem."""
        return {"kind": next(filter(_is_ours, type(self).__mro__)).kind, **self.description()}  # type: ignore[attr-defined]

    def solve(self, **options: Any) -> Answer:
        """Solve the problem as it was described."""
        raise NotImplementedError

    def solve_again(self, saved: Answer, **options: Any) -> Answer:
        """The question that a stored answer was for."""
        return self.solve(**saved.request, **options)

    def changed(self, **keys: Any) -> Self:
        """The same problem with other values for some keys."""
        return arguments.build(self.maker(), self.given() | keys, "")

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
        return super().as_stored() | {"mechanism": self.mechanism.file_keys(), "request": plain_data(self.request)}


def stored_request(stored: Mapping[str, Any], *needed: str) -> dict[str, Any]:
    """These keywords of the call that gave a stored result, and its tolerance. No other comes from a file."""
    return {key: stored["request"][key] for key in needed} | {"tolerance": stored["request"].get("tolerance")}
