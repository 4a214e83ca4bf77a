"""`deixis init`: writes a first config."""

import argparse
import os
import shlex
import sys
from pathlib import Path

from deixis.config import Config, config_path
from deixis.errors import DeixisError
from deixis.front.exits import Exit
from deixis.front.init.document import document
from deixis.front.init.interview import Interview
from deixis.front.init.survey import Survey, survey
from deixis.packs.replies import LANGUAGES, say
from deixis.setup import read_speaker
from deixis.table.model import Json


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser("deixis init", description="Find what this machine has, and write a config.")
    parser.add_argument("--config", type=Path, metavar="FILE", help="where to write it")
    parser.add_argument("-y", "--yes", action="store_true", help="take what is found and ask nothing")
    parser.add_argument("--print", action="store_true", help="print the config instead of writing it")
    parser.add_argument("--language", choices=LANGUAGES, help="of the questions and comments; default: the locale's")
    options = parser.parse_args(argv)
    path = (options.config or config_path()).expanduser()
    if os.path.lexists(path) and not options.print:
        raise DeixisError(f"{path} already exists and is left as it is; `deixis init --print` shows a fresh one")
    language = options.language or read_speaker(Config())[0]
    stream = sys.stderr if options.print else sys.stdout

    def tell(text: str) -> None:
        print(text, file=stream)

    def read(question: str) -> str:
        if options.yes:
            return ""
        print(question, end="", file=stream, flush=True)
        answer = sys.stdin.readline() if sys.stdin else ""
        if not (answer and sys.stdin.isatty()):
            tell("")
        return answer

    found = survey()
    if not options.yes:
        tell(say(language, "init.how"))
    data = Interview(language, read, tell).conduct(found)
    if options.print:
        print(document(data, language), end="")
        return Exit.OK
    _create(path, document(data, language))
    tell("\n" + say(language, "init.written" if data else "init.written_bare", path=path, sections=", ".join(data)))
    command = f"deixis --config {shlex.quote(str(path))}" if options.config else "deixis"
    for sentence in suggestions(found, data, language):
        plain = not set(sentence) & set('"$`\\!')
        tell(f'  {command} "{sentence}"' if plain else f"  {command} {shlex.quote(sentence)}")
    if "mcp_files" in data:
        tell(say(language, "init.see_tools"))
    return Exit.OK


def suggestions(found: Survey, data: Json, language: str) -> list[str]:
    """Sentences that only read, on what was really set up."""
    subjects = {
        "memory": [""],
        "volume": [""] if found.sound else [],
        "media": [""] if found.sound and found.media else [],
        "host": list(data.get("hosts", ())),
        "service": data.get("desk", {}).get("services", []),
        "vms": [""] if "vms" in data else [],
        "vm": found.machines,
        "backup": list(data.get("backups", ())),
        "home": [""] if "home_assistant" in data else [],
    }
    return [say(language, f"init.try_{key}", name=names[0]) for key, names in subjects.items() if names]


def _create(path: Path, text: str) -> None:
    """Only its owner can read it, since it may come to hold secrets."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(text.encode(errors="replace"))
    except OSError as error:
        raise DeixisError(f"cannot write {path}: {error.strerror}") from error
