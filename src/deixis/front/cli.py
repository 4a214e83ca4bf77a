"""The `deixis` command. It imports only the subcommand that it runs."""

import io
import os
import sys
from collections.abc import Sequence

from deixis.errors import DeixisError
from deixis.front.exits import Exit
from deixis.lazy import load

# name -> ("module:function", help). Each function is `(argv: list[str]) -> int`, with its own argparse.
COMMANDS: dict[str, tuple[str, str]] = {
    "init": ("deixis.front.init:main", "find what this machine has, and write a first config"),
    "tools": ("deixis.front.cli_tools:tools", "list what can be called"),
    "history": ("deixis.front.cli_stored:history", "show the audit log"),
    "examples": ("deixis.front.cli_stored:examples", "list, add or forget your examples"),
    "doctor": ("deixis.front.cli_doctor:main", "check the config, the encoder and every server"),
    "route": ("deixis.front.cli_route:main", "decide sentences on a table given as files; runs nothing"),
    "demo": ("deixis.front.cli_demo:main", "try a simulated home"),
    "serve": ("deixis.front.serve.command:main", "stay warm, and serve the web page and the model endpoint"),
    "listen": ("deixis.front.voice.command:main", "take spoken sentences, and speak the replies"),
    "notes": ("deixis.front.cli_notes:main", "answer a question from your notes"),
    "dossier": ("deixis.front.cli_dossier:main", "show what escalation sends to a frontier model"),
    "teach": ("deixis.front.cli_teach:main", "have a model write examples for weak tools, and review them"),
    "lab": ("deixis.lab.cli:main", "measure how well your tools are understood, and improve it"),
    "completion": ("deixis.front.cli_completion:main", "print the completion script for bash, zsh or fish"),
}
SENTENCE = "deixis.front.cli_say:main"
_TAKE_A_VALUE = ("--config", "--mcp", "--functions", "--variant", "--caution", "--model", "--model-variant")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if stream.encoding == "ascii" else None, errors="replace")
    try:
        at = _first_word(words)
        if at < len(words) and words[at] in COMMANDS:
            return int(load(COMMANDS[words[at]][0])(words[at + 1 :] + words[:at]))
        return int(load(SENTENCE)(words))
    except DeixisError as error:
        print("deixis:", " ".join(str(error).split()), file=sys.stderr)
        return Exit.ERROR
    except KeyboardInterrupt:
        print(file=sys.stderr)
        return Exit.INTERRUPTED
    except BrokenPipeError:  # as under `| head`; the flush at exit must not fail again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.OK


def _first_word(words: list[str]) -> int:
    """Where the options end, so that `deixis --mcp FILE tools` is `deixis tools --mcp FILE`."""
    at = 0
    while at < len(words) and words[at].startswith("-") and words[at] != "--":
        at += 2 if words[at] in _TAKE_A_VALUE else 1
    return at
