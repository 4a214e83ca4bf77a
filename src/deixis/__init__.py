"""Deixis: a French or English sentence becomes one exact call from a closed table."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deixis.assistant import Assistant, Conversation, Outcome, Reply
    from deixis.errors import DeixisError
    from deixis.table.model import Item, Risk
    from deixis.table.source import Job, Result, Status
    from deixis.table.toolbox import Names, Toolbox

__all__ = [
    "Assistant",
    "Conversation",
    "DeixisError",
    "Item",
    "Job",
    "Names",
    "Outcome",
    "Reply",
    "Result",
    "Risk",
    "Status",
    "Toolbox",
]

_MODULES = ("errors", "table.model", "table.source", "table.toolbox", "assistant")  # lightest first


def __getattr__(name: str) -> Any:
    """Public names load on first use, so that the command line starts fast."""
    for module in _MODULES if name in __all__ else ():
        if found := getattr(import_module(f"deixis.{module}"), name, None):
            return found
    raise AttributeError(f"module 'deixis' has no attribute {name!r}")
