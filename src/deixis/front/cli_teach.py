"""`deixis teach`."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import closing
from fnmatch import fnmatchcase

from deixis.act.store import Store
from deixis.assistant.display import printable
from deixis.consult import teach
from deixis.consult.opinion import account
from deixis.consult.settings import read_cascade
from deixis.consult.teach import Lesson
from deixis.errors import DeixisError
from deixis.front.exits import Exit
from deixis.front.options import Parser, add_table_options, open_assistant, open_config
from deixis.front.screen import print_json, print_rows
from deixis.lazy import load
from deixis.models.cascade import Cascade
from deixis.packs.replies import LANGUAGES
from deixis.route.router import Router

WEAK_TOOLS = "deixis.lab.check:weak_tools"  # (router) -> the ids of the tools that need examples
MOST_SENTENCES = 20

Proposal = tuple[Lesson, str]


def main(argv: list[str]) -> int:
    parser = Parser(
        "deixis teach",
        "Have a language model write example sentences for the tools that are poorly understood, then review them.",
        usage="deixis teach [write] [TOOL...] [--language L] [--count N] [--again]\n"
        "       deixis teach (list [--json] | review)\n"
        "       deixis teach (accept | reject) (ID... | TOOL... | --all)",
    )
    parser.add_argument("words", nargs="*", help="an action, then tools (globs work) or the ids that `list` shows")
    parser.add_argument("--language", choices=LANGUAGES, action="append", help="write in this language only")
    parser.add_argument("--count", type=int, default=6, metavar="N", help="sentences for each tool and language (6)")
    parser.add_argument("--again", action="store_true", help="write also for the tools that were already taught")
    parser.add_argument("--all", action="store_true", help="accept or reject every pending sentence")
    parser.add_argument("--json", action="store_true", help="one JSON object a line")
    add_table_options(parser)
    options = parser.parse_intermixed_args(argv)
    named = options.words[:1] and options.words[0] in ("write", "list", "review", "accept", "reject")
    action, words = (options.words[0], options.words[1:]) if named else ("write", options.words)
    if action == "write":
        if not 1 <= options.count <= MOST_SENTENCES:
            parser.error(f"--count goes from 1 to {MOST_SENTENCES}")
        return _write(words, options)
    if action in ("accept", "reject") and bool(words) == options.all:
        parser.error(f"{action} takes ids or tools, or --all")
    proposals = _pending(words)
    if action == "list" and options.json:
        for lesson, sentence in proposals:
            print_json({"id": lesson.id(sentence), "tool": lesson.tool, "sentence": sentence, "tier": lesson.tier})
    elif not proposals:
        print("Nothing is waiting for review.")
    elif action == "list":
        rows = [(one.id(sentence), printable(one.tool), printable(sentence), one.tier) for one, sentence in proposals]
        print_rows(("Id", "Tool", "Sentence", "Written by"), rows)
    elif action == "review":
        _review(proposals)
    else:
        for proposal in proposals:
            _settle(proposal, action == "accept")
        print(f"{action.capitalize()}ed {len(proposals)}.")
    return Exit.OK


def _write(globs: Sequence[str], options: argparse.Namespace) -> int:
    tiers = read_cascade(open_config(options)).serving("teach")
    if not tiers:
        raise DeixisError("teaching needs a language model: add [[models]] to the config, or give --model")
    with open_assistant(options) as assistant:
        router = assistant.router(wake=True)
    known, tools = teach.lessons(), _chosen(router, globs)
    taught = set() if options.again else {(lesson.tool, lesson.language) for lesson in known}
    wanted = [(tool, code) for tool in tools for code in options.language or LANGUAGES if (tool, code) not in taught]
    if not wanted:
        print("Every one of these tools was already taught; --again writes anew." if tools else "No tool is weak.")
    failed = False
    with closing(Cascade(tiers, teach.DEADLINE)) as cascade:
        for number, (tool, language) in enumerate(wanted, 1):
            print(f"[{number}/{len(wanted)}] {printable(tool)} ({language})", end=": ", flush=True)
            written = teach.paraphrases(cascade, router.table, router.table.tools[tool], language, options.count)
            if all(attempt.outcome.technical for attempt in written.attempts):
                print()
                raise DeixisError(" ".join(account(written, "", "en")) or "no model is within reach")
            if written.value is None:
                failed = True
                print("no model wrote a usable sentence")
                continue
            lesson = Lesson(tool, language, written.tier)
            teach.sift(lesson, written.value, router, known)
            known = teach.lessons()
            print(f"{written.tier} wrote {len(written.value)}, {len(lesson.pending)} kept")
            for sentence, why in lesson.dropped.items():
                print("   ", printable(f"dropped “{sentence}”: {why}"))
    if waiting := len(_pending(())):
        print(f"Waiting for your review: {waiting}. None counts until you accept it: deixis teach review")
    return Exit.FAILED if failed else Exit.OK


def _chosen(router: Router, globs: Sequence[str]) -> list[str]:
    if not globs:
        return list(load(WEAK_TOOLS)(router))
    for glob in globs:
        if not any(fnmatchcase(tool, glob) for tool in router.table.tools):
            raise DeixisError(f"there is no tool {glob}; `deixis tools` lists them")
    return [tool for tool in router.table.tools if any(fnmatchcase(tool, glob) for glob in globs)]


def _pending(words: Sequence[str]) -> list[Proposal]:
    def names(word: str, lesson: Lesson, sentence: str) -> bool:
        return word == lesson.id(sentence) or fnmatchcase(lesson.tool, word)

    proposals = [(lesson, sentence) for lesson in teach.lessons() for sentence in lesson.pending]
    for word in words:
        if not any(names(word, *proposal) for proposal in proposals):
            raise DeixisError(f"nothing pending matches {word}; `deixis teach list` shows the ids")
    return [proposal for proposal in proposals if not words or any(names(word, *proposal) for word in words)]


def _settle(proposal: Proposal, accepted: bool) -> None:
    lesson, sentence = proposal
    if accepted:
        with closing(Store.default()) as store:
            store.add_example(lesson.tool, sentence)
    lesson.pending.remove(sentence)
    lesson.save()


def _review(proposals: Sequence[Proposal]) -> None:
    if not sys.stdin.isatty():
        raise DeixisError("the review needs a terminal; use `deixis teach list`, then accept or reject")
    print("Does each sentence mean its tool? y: keep it, n: drop it, Enter: decide later, q: stop.")
    for lesson, sentence in proposals:
        try:
            answer = input(printable(f"{lesson.tool}  “{sentence}”") + " [y/n] ").strip().lower()
        except EOFError:
            return
        if answer == "q":
            return
        if answer in ("y", "yes", "o", "oui", "n", "no", "non"):
            _settle((lesson, sentence), not answer.startswith("n"))
