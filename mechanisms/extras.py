"""Imports what only an extra installs."""

import importlib
from types import ModuleType

from algebra import InputError


class MissingExtra(InputError, ImportError):
    """A library that is not installed by default is needed."""


def from_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        cause = f'it is not installed; run pip install "eliminant[{extra}]"'
        raise MissingExtra(module.partition(".")[0], cause) from None
