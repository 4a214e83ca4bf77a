"""Language models as a part of an assistant: a second opinion, worded answers, teaching and escalation."""

from deixis.config import Config
from deixis.lazy import load
from deixis.parts import Part


def part(config: Config) -> Part | None:
    """The models and the notes, which they read. Without a model, none of their code is loaded."""
    modelled = config.data.get("models") or "escalation" in config.data
    made: Part | None = load("deixis.consult.assembled:part" if modelled else "deixis.builtin.notes:part")(config)
    return made
