"""The examples of the manual work as they are written."""

import re
from pathlib import Path

from deixis import Assistant
from deixis.config import load_config


def blocks(page, language):
    text = (Path(__file__).parents[2] / "docs" / page).read_text("utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


def test_the_python_page(capsys):
    exec("\n".join(blocks("python.md", "python")), {})
    assert capsys.readouterr().out == "Done: water (herbs, minutes 10). The valve is open for 10 minutes.\n"


def test_the_configuration_page_loads(home, monkeypatch):
    monkeypatch.setenv("HOME", str(home))
    (home / ".cursor").mkdir()
    (home / ".cursor" / "mcp.json").write_text('{"mcpServers": {"office": {"command": "office-mcp"}}}')
    (home / "config" / "garden.py").write_text(blocks("python.md", "python")[0])
    (home / "config" / "config.toml").write_text("\n".join(blocks("configuration.md", "toml")))
    with Assistant.from_config(load_config()) as assistant:  # no server starts before a sentence
        assert {"office", "git", "nas", "garden", "inventory.branch", "inventory.printer"} <= set(
            assistant.catalog.sources
        )
        assert (assistant.area, assistant.warnings, len(assistant.routing.rules)) == ("office", (), 1)
