"""Named backup jobs, on restic and borg."""

from deixis.config import Config
from deixis.table.source import Source


def build(config: Config) -> Source | None:
    if not config.data.get("backups"):
        return None
    from deixis.builtin.backups.tools import toolbox

    return toolbox(config)
