"""Parts named by a string, so that they cost nothing until they are used."""

from importlib import import_module
from typing import Any


def load(target: str) -> Any:
    """The object that "module:name" designates."""
    module, _, name = target.partition(":")
    return getattr(import_module(module), name)
