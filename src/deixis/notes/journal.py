"""The dated journal: adding an entry, and finding the later entries that reverse one."""

import codecs
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from deixis.errors import DeixisError
from deixis.notes import words
from deixis.notes.evidence import line_words, same
from deixis.notes.index import LARGEST_NOTE, Entry, Index
from deixis.notes.passages import leading_date
from deixis.notes.question import Question
from deixis.notes.words import Word
from deixis.route.text import fold
from deixis.table.files import read_text

LONGEST_ENTRY = 1000  # characters
_LOOKED_AT = 40  # later entries, at each step
_LONGEST_CHAIN = 4
_WIDE = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def append(journal: Path, text: str, day: date) -> str:
    """Add one dated line, in the file's own encoding and line ending. Nothing already there is rewritten."""
    text = " ".join("".join(char if char.isprintable() else " " for char in text).split())
    if not 0 < len(text) <= LONGEST_ENTRY:
        raise DeixisError(f"a journal entry takes from 1 to {LONGEST_ENTRY:,} characters")
    try:
        before = read_text(journal, LARGEST_NOTE) if journal.exists() else ""
        raw = journal.read_bytes() if journal.exists() else b""
        added = "\n" if before and not before.endswith("\n") else ""
        headings = re.findall(r"^(#{1,6}) +(.*)", before, re.MULTILINE)
        if headings and leading_date(headings[-1][1]) not in ("", day.isoformat()):
            added += f"\n{headings[-1][0]} {day}\n"
        added += f"- {day}: {text}\n"
        encoding = _encoding(raw)
        encoded = added.replace("\n", "\r\n" if "\r\n".encode(encoding) in raw else "\n").encode(encoding)
        if len(raw) + len(encoded) > LARGEST_NOTE:
            raise DeixisError(f"{journal} is full, at {LARGEST_NOTE:,} bytes: rename it to start a new one")
        journal.parent.mkdir(parents=True, exist_ok=True)
        with journal.open("ab") as file:
            file.write(encoded)
    except UnicodeEncodeError as error:
        raise DeixisError(f"{journal} cannot hold {error.object[error.start]!r}: save it as UTF-8") from error
    except OSError as error:
        raise DeixisError(f"cannot write to {journal}: {error.strerror}") from error
    return text


def _encoding(raw: bytes) -> str:
    if wide := next((name for mark, name in _WIDE.items() if raw.startswith(mark)), None):
        return wide
    try:
        raw.decode()
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"


def when(entry: Entry) -> tuple[str, int]:
    """Its place in time. An undated line comes before any entry."""
    return entry.passage.day, entry.passage.line


def later_entries(question: Question, entry: Entry, index: Index) -> list[Entry]:
    """The journal entries that took up this line's subject afterwards, the latest first."""
    thread, subject = [entry], _subject(question, entry)
    # A replaced by B, then B by C: each round follows the names that the last one brought in.
    for _ in range(_LONGEST_CHAIN):
        leads = [*subject, *(name for one in thread for name in _names(one))]
        ids = index.matching({word.stem for word in leads}, _LOOKED_AT, since=entry.passage.day or "0")
        later = [one for one in index.entries(ids) if one not in thread and when(one) > when(entry)]
        if not (found := [one for one in later if _follows(question, one, thread, subject)]):
            break
        thread += found
    return sorted(thread[1:], key=when, reverse=True)


def turns(entry: Entry) -> set[str]:
    """Whether it says that something "changed", or stays "unchanged"."""
    language = words.language(entry.language)
    return language.turns.labels([language.stem(fold(word)) for word in words.split(entry.passage.text)])


def _follows(question: Question, entry: Entry, thread: Sequence[Entry], subject: Sequence[Word]) -> bool:
    said, line = turns(entry), line_words(entry)
    if "unchanged" in said:
        return False
    common = [word for word in subject if any(same(word, other) for other in line)]
    shared = len(common)
    whole = 0 < shared == len(subject) >= sum(not term.light and not term.kinds for term in question.terms)
    names = [name for one in thread if one.passage.day and when(one) < when(entry) for name in _names(one)]
    known = [any(same(word, name) for name in names) for word in _names(entry)]
    if not thread[0].passage.day:  # a note has no date, so only an entry that tells of a change outranks it
        return "changed" in said and (whole or any(known))
    if "changed" in said:
        return any(known) or 2 * shared >= len(subject) > 0 or any(not word.meanings for word in common)
    return whole or (any(known) and not all(known))


def _subject(question: Question, entry: Entry) -> list[Word]:
    """The words by which a line meets the question."""
    terms = [term for term in question.terms if not term.light]
    return [
        word
        for word in line_words(entry)
        if any(term.meanings & word.meanings or any(same(word, asked) for asked in term.words) for term in terms)
    ]


def _names(entry: Entry) -> list[Word]:
    """Its capitalised words that are neither common ones nor acronyms: the products that a decision is about."""
    return [
        word
        for word in line_words(entry)
        if word.written not in (word.written.lower(), word.written.upper()) and not word.meanings
    ]
