"""What the owner changes in the tools that servers declare."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from deixis.table.model import Json, Risk, Server, Tool
from deixis.table.validate import properties


@dataclass(frozen=True)
class Override:
    """What the owner says of the tools whose id matches a glob."""

    tools: str
    risk: Risk | None = None
    examples: tuple[str, ...] = ()
    fixed: Json = field(default_factory=dict)
    hidden: bool = False

    def covers(self, tool: Tool) -> bool:
        return tool.id == self.tools or fnmatchcase(tool.id, self.tools)

    def apply(self, tool: Tool) -> Tool:
        fixed = {name: value for name, value in self.fixed.items() if name in properties(tool)}
        risk = tool.risk if self.risk is None else self.risk
        return replace(tool, risk=risk, examples=(*tool.examples, *self.examples), fixed=tool.fixed | fixed)


def overridden(server: Server, overrides: Sequence[Override]) -> Server:
    """The server as the owner wants it. Of two overrides, the later wins."""
    tools = []
    for tool in server.tools:
        covering = [override for override in overrides if override.covers(tool)]
        for override in covering:
            tool = override.apply(tool)
        if not any(override.hidden for override in covering):
            tools.append(tool)
    return replace(server, tools=tuple(tools))
