"""Fitted weights that are stored in eight bits."""

from collections.abc import Mapping
from typing import Any


def factors(saved: Mapping[str, Any]) -> dict[str, Any]:
    """The weights that a file has in whole grains: the moods', or the two thin matrices of each layer's change."""
    return {name: saved[name].astype("f4") * saved[f"{name}.grain"] for name in saved if not name.endswith(".grain")}
