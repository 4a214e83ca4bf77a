"""The `deixis` command. It imports only the subcommand that it runs."""

import os
import sys
from collections.abc import Sequence

from deixis.errors import DeixisError
from deixis.front.exits import Exit
from deixis.lazy import load

# name -> ("module:function", help). Each function is `(argv: list[str]) -> int`, with its own argparse.
COMMANDS: dict[str, tuple[str, str]] = {
    "tools": ("deixis.front.cli_tools:tools", "list what can be called"),
    "history": ("deixis.front.cli_stored:history", "show the audit log"),
    "examples": ("deixis.front.cli_stored:examples", "list, add or forget your examples"),
    "doctor": ("deixis.front.cli_doctor:main", "check the config, the encoder and every server"),
    "route": ("deixis.front.cli_route:main", "decide sentences on a table given as files; runs nothing"),
    "demo": ("deixis.front.cli_demo:main", "try a simulated home"),
    "completion": ("deixis.front.cli_completion:main", "print the completion script for bash, zsh or fish"),
}
SENTENCE = "deixis.front.cli_say:main"


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if words and words[0] in COMMANDS:
            return int(load(COMMANDS[words[0]][0])(words[1:]))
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
