"""`deixis notes`: answers from the notes alone, with no tool and no language model."""

import argparse
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from deixis.errors import DeixisError
from deixis.front.exits import Exit
from deixis.front.jsonl import serve_lines
from deixis.front.options import Parser
from deixis.front.screen import Watcher, print_json
from deixis.packs.replies import say
from deixis.reply import Progress

if TYPE_CHECKING:
    from deixis.notes.library import Census, Notes


def main(argv: list[str]) -> int:
    parser = Parser("deixis notes", "Quote the lines that answer a question. Without one, index the notes.")
    parser.add_argument("question", nargs="*")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--folder", metavar="DIR", action="append", help="search this folder; the config is not read")
    which.add_argument("--config", metavar="FILE", help="use this config instead of the default one")
    parser.add_argument("--exclude", metavar="PATTERN", action="append", default=[], help="with --folder: skip these")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--jsonl", action="store_true", help='answer each {"id", "text"} line of the input')
    options = parser.parse_intermixed_args(argv)
    if options.question and options.jsonl:
        parser.error("give either a question or --jsonl")
    if options.exclude and not options.folder:
        parser.error("--exclude goes with --folder; the config has its own `exclude`")
    notes, language = _open(options)
    with closing(notes):
        census = _index(notes, language)
        if options.jsonl:
            serve_lines(lambda request: notes.ask(request["text"], language).to_json())
        elif options.question:
            answer = notes.ask(" ".join(options.question), language)
            print_json(answer.to_json()) if options.json else print(answer.worded())
            return Exit.OK if answer.quoted else Exit.ABSTAINED
        else:
            _report(notes, census, options.json)
    return Exit.OK


def _open(options: argparse.Namespace) -> tuple["Notes", str]:
    from deixis.notes.library import Notes

    if options.folder:
        folders = [Path(folder).expanduser() for folder in options.folder]
        return Notes(folders, options.exclude), "en"
    from deixis.config import load_config
    from deixis.config.shapes import Language
    from deixis.notes.settings import open_notes

    config = load_config(options.config)
    if not (notes := open_notes(config)):
        raise DeixisError('no notes are set: give --folder DIR, or add [notes] with folders = ["DIR"] to the config')
    return notes, config.get("language", Language, "en")


def _index(notes: "Notes", language: str) -> "Census":
    with Watcher(language) as watcher:

        def progress(done: int, total: int) -> None:
            if watcher.cancel.is_set():
                raise KeyboardInterrupt
            watcher.progress(Progress(say(language, "notes.indexing"), done, total, f"{done}/{total}"))

        census = notes.refresh(progress)
    for problem in census.problems:
        print("deixis: skipped:", "".join(filter(str.isprintable, problem)), file=sys.stderr)
    return census


def _report(notes: "Notes", census: "Census", as_json: bool) -> None:
    report = {"folders": notes.folders, "journal": notes.journal, "notes": census.notes, "passages": census.passages}
    if as_json:
        print_json(report | {"skipped": census.problems})
        return
    for name, value in (report | {"folders": ", ".join(map(str, notes.folders))}).items():
        if value not in (None, ""):
            print(f"{name}: {value}")
