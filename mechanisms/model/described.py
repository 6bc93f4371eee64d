"""Objects that remember their description, so that results can be stored with it."""

import functools
import inspect
from collections.abc import Mapping
from typing import Any, Self

import sympy

import algebra
from mechanisms.geometry import arguments
from mechanisms.geometry.pose import Placed, as_pose


class Described:
    """Keeps the arguments that it was made with.

    A user's subclass may take any arguments, so those count that it hands to the nearest class of this package.
    """

    _given: dict[str, Any]
    # Keywords that any subclass takes, and that become attributes.
    labels: tuple[str, ...] = ()

    def __init_subclass__(cls) -> None:
        if not is_ours(cls) or "__init__" not in vars(cls):
            return
        initialise = cls.__init__
        names = list(inspect.signature(initialise).parameters)[1:]

        @functools.wraps(initialise)
        def recording(self: Described, *positional: Any, **keywords: Any) -> None:
            vars(self).setdefault("_given", _snapshot(dict(zip(names, positional)) | keywords))
            for key in keywords.keys() & set(self.labels):
                setattr(self, key, arguments.label(keywords.pop(key), key))
            initialise(self, *positional, **keywords)

        cls.__init__ = recording  # type: ignore[method-assign, assignment]

    @classmethod
    def maker(cls) -> type[Self]:
        """The class that takes the `given` arguments."""
        ours = next(filter(is_ours, cls.__mro__))
        return cls if cls.__init__ is ours.__init__ else ours  # type: ignore[misc]

    def given(self) -> dict[str, Any]:
        """The arguments by name."""
        return dict(self._given)

    def description(self) -> dict[str, Any]:
        """Plain data, with the keys of a mechanism file."""
        return plain_data(self.given())


def is_ours(kind: type) -> bool:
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
