"""Which lines to quote for a question, and how likely they are to answer it."""

import re
from dataclasses import dataclass

import numpy as np

from deixis.notes.evidence import LINE_SIGNALS, TERM_SIGNALS, Evidence
from deixis.notes.index import Entry, Index, Vectors
from deixis.notes.journal import later_entries, turns, when
from deixis.notes.question import Question, kinds_shown

LONGEST_QUOTE = 400  # characters
SURE_ENOUGH = 0.4
_CLOSE = 0.15  # a runner-up is quoted when it has this share of the best line's probability
_MOST_LINES = 3  # the steps of a procedure apart
_COVERED, _COMPLETE = LINE_SIGNALS.index("covered"), LINE_SIGNALS.index("complete")
_RARE = TERM_SIGNALS.index("rare")


@dataclass(frozen=True)
class Quote:
    lines: tuple[Entry, ...]  # a later journal entry stands before the one that it takes up
    earlier: frozenset[Entry]  # lines that a later entry took up, quoted or not
    probability: float


def shown(entry: Entry) -> str:
    """A line as it is quoted: an entry always shows its date."""
    text, day = entry.passage.text, entry.passage.day
    return text if not day or day[:4] in text[:24] else f"{day}: {text}"


def choose(question: Question, evidence: Evidence, odds: Vectors, index: Index) -> Quote:
    if not evidence.entries:
        return Quote((), frozenset(), 0.0)
    order = [int(row) for row in np.argsort(-odds, kind="stable")]
    close = [evidence.entries[row] for row in order[:_MOST_LINES] if odds[row] >= _CLOSE * odds[order[0]]]
    lines: list[Entry] = []
    earlier: set[Entry] = set()
    settled: set[Entry] = set()  # left out, since a later entry answers in their place

    def add(*entries: Entry) -> bool:
        by_text: dict[str, Entry] = {}
        for entry in (*lines, *(entry for entry in entries if entry not in settled)):
            by_text.setdefault(shown(entry), entry)
        new = list(by_text.values())[len(lines) :]
        fits = sum(len(shown(entry)) + 1 for entry in (*lines, *new)) <= LONGEST_QUOTE + 1
        lines.extend(new if fits else ())
        return fits

    thread = later_entries(question, close[0], index)
    for entry in close:
        if entry in thread:
            add(entry)
            continue
        later = thread if entry is close[0] else later_entries(question, entry, index) if entry.passage.day else []
        if not later:
            if not add(*_steps(question, entry, index)):
                add(entry)
            continue
        earlier |= {entry, *later[1:]}
        if _answers_alone(question, later[0], entry, evidence):
            settled |= {entry, *later[1:]}
        if not add(later[0], entry) and not lines:
            add(entry if question.past else later[0])
        if len(lines) < _MOST_LINES:
            add(*later[1:2])
    # A rival adds to the best line only if it has every term too, or says the same. Three rows that each lack one term
    # are a sign that the question's own row is missing.
    best = {close[0], *thread, *_steps(question, close[0], index)}
    complete = evidence.lines[:, _COMPLETE] * evidence.lines[order[0], _COMPLETE]
    counted = sum(
        odds[row]
        for row, entry in enumerate(evidence.entries)
        if entry in best or complete[row] or entry.passage.text == close[0].passage.text
    )
    # A rare word finds the one line that has it, when nothing else is asked that the line lacks.
    if complete[order[0]] and not question.expects and evidence.terms[order[0], :, _RARE].max() == 1:
        counted = max(counted, SURE_ENOUGH)
    dated = iter(sorted((entry for entry in lines if entry.passage.day), key=when, reverse=True))
    return Quote(
        tuple(next(dated) if entry.passage.day else entry for entry in lines), frozenset(earlier), float(counted)
    )


def _answers_alone(question: Question, latest: Entry, entry: Entry, evidence: Evidence) -> bool:
    """Otherwise the earlier line is quoted too: "B replaces A" does not say what A was for."""
    covered = dict(zip(evidence.entries, evidence.lines[:, _COVERED], strict=True))
    has_it = question.expects <= kinds_shown(latest.passage.text, latest.language, False, question.text)
    return (
        not question.past and has_it and "changed" in turns(latest) and covered.get(latest, 0) >= covered[entry] > 0.8
    )


def _steps(question: Question, entry: Entry, index: Index) -> list[Entry]:
    """For "how do I", the whole of a numbered list."""
    if "manner" not in question.expects or not _is_step(entry):
        return [entry]
    return [one for one in index.around(entry, 12) if one.passage.block == entry.passage.block and _is_step(one)]


def _is_step(entry: Entry) -> bool:
    return bool(re.match(r"\d+[.)] ", entry.passage.text))
