"""The dated journal: adding an entry, and finding the later entries that reverse one."""

import codecs
import re
from collections.abc import Mapping, Sequence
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
_EVERYWHERE = 40  # a name in more passages than this ties no two entries together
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
    subject = _subject(question, entry)
    whole = len(subject) >= sum(not term.light and not term.kinds for term in question.terms)
    thread, added = {entry}, [entry]
    names: dict[str, tuple[str, int]] = {}  # when each came into the thread
    leads = {word.stem for word in subject}
    # A replaced by B, then B by C: each round follows the names that the last one brought in.
    for _ in range(_LONGEST_CHAIN):
        for one in sorted((one for one in added if one.passage.day), key=when):
            new = {name for name in _names(one) - names.keys() if index.frequency(name) <= _EVERYWHERE}
            names |= dict.fromkeys(new, when(one))
            leads |= new
        ids = index.matching(leads, _LOOKED_AT, since=entry.passage.day or "0")
        later = [one for one in index.entries(ids) if one not in thread and when(one) > when(entry)]
        added, leads = [one for one in later if _follows(one, entry, subject, whole, names)], set()
        thread.update(added)
    return sorted(thread - {entry}, key=when, reverse=True)


def turns(entry: Entry) -> set[str]:
    """Whether it says that something "changed", or stays "unchanged"."""
    language = words.language(entry.language)
    return language.turns.labels([language.stem(fold(word)) for word in words.split(entry.passage.text)])


def _follows(
    entry: Entry, first: Entry, subject: Sequence[Word], whole: bool, names: Mapping[str, tuple[str, int]]
) -> bool:
    """`subject` is what the first line has of the question, and `whole` whether that is all of it."""
    said, line = turns(entry), line_words(entry)
    if "unchanged" in said:
        return False
    common = [word for word in subject if any(same(word, other) for other in line)]
    restates = whole and 0 < len(common) == len(subject)
    mentioned = {word.plain for word in line if not word.written.islower()}
    known = {name for name in mentioned & names.keys() if names[name] < when(entry)}
    if not first.passage.day:  # a note has no date, so only an entry that tells of a change outranks it
        return "changed" in said and (restates or bool(known))
    if "changed" in said:
        return bool(known) or 3 * len(common) >= len(subject) > 0 or any(not word.meanings for word in common)
    return restates or bool(known and _names(entry) - known)


def _subject(question: Question, entry: Entry) -> list[Word]:
    """The words by which a line meets the question."""
    terms = [term for term in question.terms if not term.light]
    return [
        word
        for word in line_words(entry)
        if any(term.meanings & word.meanings or any(same(word, asked) for asked in term.words) for term in terms)
    ]


def _names(entry: Entry) -> set[str]:
    """Its proper names, without acronyms and dates: the products that a decision is about."""
    mid_sentence = re.findall(r"(?<=[^\W\d] )\w+", entry.passage.text)
    calendar = words.language(entry.language).shows
    return {
        word.plain
        for word in line_words(entry)
        if word.written not in (word.written.lower(), word.written.upper())
        and (not word.meanings or word.written in mid_sentence)
        and not calendar.places([words.singular(word.plain)])
    }
