"""Reads XML that may be hostile."""

from typing import Any
from xml.etree.ElementTree import Element, ParseError

import defusedxml.ElementTree

from algebra import InputError


def parsed(text: str, name: str) -> Element:
    """Entities are refused, so nothing expands and nothing is fetched."""
    try:
        return defusedxml.ElementTree.fromstring(text.lstrip())
    except ParseError as error:
        hint = "; run xacro on it first" * ("xacro:" in text)
        raise InputError(name, f"not valid XML: {error}{hint}") from None
    except defusedxml.DefusedXmlException:
        raise InputError(name, "it declares an XML entity, which a robot's file may not") from None


def label(name: Any) -> dict[str, str]:
    """The model's name as a key, if it can be a title."""
    return {"name": name[:100]} if isinstance(name, str) and name.isprintable() and name else {}
