"""`${VAR}` and its cousins, in the values that describe a server."""

import os
import re
from pathlib import Path

_VARIABLE = re.compile(r"\$\{([^{}]+)\}|\{env:(\w+)\}")


class Variables:
    """Expands values, and remembers the variables that were not set."""

    def __init__(self, file: Path | None, inputs: dict[str, str] | None = None) -> None:
        folder = file.absolute().parent if file else Path.cwd()
        self.workspace = folder.parent if folder.name in (".vscode", ".cursor") else folder
        self.unset: list[str] = []
        self._inputs = inputs or {}

    def expand(self, text: str) -> str:
        return _VARIABLE.sub(lambda match: self._value(match[1] or match[2]), text)

    def _value(self, expression: str) -> str:
        name, has_default, default = expression.partition(":-")
        editor = {
            "workspaceFolder": str(self.workspace),
            "workspaceRoot": str(self.workspace),
            "workspaceFolderBasename": self.workspace.name,
            "userHome": str(Path.home()),
            "pathSeparator": os.sep,
            "/": os.sep,
        }
        if name in editor:
            return editor[name]
        if name.startswith("input:"):  # an editor would prompt for it
            key = name.removeprefix("input:")
            name = "DEIXIS_INPUT_" + re.sub(r"\W", "_", key).upper()
            if key in self._inputs:
                return os.environ.get(name, self._inputs[key])
        name = name.removeprefix("env:")
        if has_default:
            return os.environ.get(name) or default
        if name not in os.environ:
            self.unset.append(name)
        return os.environ.get(name, "")


def at_home(word: str) -> str:
    """The word with a leading `~` expanded, and otherwise untouched."""
    return str(Path.home()) + word[1:] if word == "~" or word.startswith("~/") else word
