"""Home Assistant, through its MCP server."""

from deixis.config import Config
from deixis.table.source import Source


def build(config: Config) -> Source | None:
    if "home_assistant" not in config.data:
        return None
    from deixis.builtin.home.settings import read_access
    from deixis.builtin.home.source import HomeAssistant

    return HomeAssistant(read_access(config))
