"""The profile of Home Assistant, whose few tools each do different things to different kinds of device."""


def intent_of(tool: str) -> str:
    """A tool's name or id without the prefix that newer releases add: "HassTurnOn"."""
    return tool.rpartition(".")[2].rpartition("__")[2]
