"""How far each candidate line bears on a question, as numbers that do not depend on the vault."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from rapidfuzz import fuzz, process

from deixis.models.encoder import Encoder
from deixis.notes import words
from deixis.notes.index import Entry, Index, Vectors
from deixis.notes.passages import Shape
from deixis.notes.question import FIRM, Question, Term, kinds_shown
from deixis.notes.words import Word

CANDIDATES = 20  # from each of the two searches
KEPT = 12
_REACH = 10  # passages on each side that count as the same note
_SYNONYM = 0.85

TERM_SIGNALS = (
    "in_line", "in_context", "in_neighbours", "in_note", "in_cells", "covered", "left_out", "kind_met",
    "light", "focus", "name", "translated", "share", "elsewhere", "rare",
)  # fmt: skip
LINE_SIGNALS = (
    "similarity", "similarity_gap", "firm_met", "firm_missed", "loose_met", "loose_missed", "translated",
    "row", "row_unnamed", "code", "dated", "explained", "covered", "own_covered", "worst", "matched", "pairs",
    "complete",
)  # fmt: skip


@dataclass(frozen=True)
class Evidence:
    entries: list[Entry]
    terms: Vectors  # candidate x term x TERM_SIGNALS
    lines: Vectors  # candidate x LINE_SIGNALS


def line_words(entry: Entry) -> tuple[Word, ...]:
    return words.read(entry.passage.text, entry.language)


def _context_words(entry: Entry) -> tuple[Word, ...]:
    return words.read(f"{entry.passage.heading}, {entry.passage.about}", entry.language)


def same(one: Word, other: Word) -> bool:
    """The same word but for its ending, unless the thesaurus tells them apart."""
    if one.plain == other.plain:
        return True
    return one.stem == other.stem and (one.meanings == other.meanings or bool(one.meanings & other.meanings))


class _Alignment:
    """Each term against each distinct word of the candidates' notes."""

    def __init__(self, terms: Sequence[Term], vocabulary: Iterable[Word]) -> None:
        distinct = {(word.plain, word.meanings): word for word in vocabulary}
        self._columns = {key: column for column, key in enumerate(distinct)}
        found = list(distinct.values())
        self._parts = [word for term in terms for word in term.words]
        self._owner = np.array([[word in term.words for word in self._parts] for term in terms], np.float32)
        self._owner /= self._owner.sum(axis=1, keepdims=True)
        alike = process.cdist([word.plain for word in self._parts], [word.plain for word in found], scorer=fuzz.ratio)
        self._spelling = np.array(
            [
                [_spelled(part, word, ratio) for word, ratio in zip(found, row, strict=True)]
                for part, row in zip(self._parts, alike.tolist(), strict=True)
            ],
            np.float32,
        )
        self._meaning = _SYNONYM * np.array(
            [[not term.meanings.isdisjoint(word.meanings) for word in found] for term in terms], np.float32
        )

    def _of(self, some: Iterable[Word]) -> list[int]:
        return [self._columns[word.plain, word.meanings] for word in some]

    def match(self, some: Iterable[Word]) -> Vectors:
        """For each term, from 0 to 1: is it among these words?"""
        columns = self._of(some)
        spelled = self._owner @ self._spelling[:, columns].max(axis=1, initial=0)
        return np.asarray(np.maximum(spelled, self._meaning[:, columns].max(axis=1, initial=0)), np.float32)

    def asked(self, some: Iterable[Word]) -> Vectors:
        """For each term and each of these words: do they match?"""
        columns = self._of(some)
        return np.asarray(np.maximum(self._owner @ self._spelling[:, columns], self._meaning[:, columns]), np.float32)


def _spelled(one: Word, other: Word, ratio: float) -> float:
    """1 for the same word; less for a cognate, a typo or an abbreviation. A digit is never a typo."""
    if ratio < 55:
        return 0.0
    if same(one, other):
        return 1.0
    short, long = sorted((one.plain, other.plain), key=len)
    if len(short) < 5 or not (short + long).isalpha():
        return 0.6 if one.stem == other.stem else 0.0
    return (
        0.7
        if ratio >= 80
        or one.stem == other.stem
        or (len(long) < 2 * len(short) and (short[:-1] in long or short[:6] == long[:6]))
        else 0.0
    )


def gather(question: Question, index: Index, encoder: Encoder) -> Evidence:
    """Find the candidates by meaning and by words, then measure the most promising."""
    terms = question.terms
    encoded = encoder.encode([question.text, *map(question.without, terms)])
    keys = {key for term in terms if not term.light for word in term.words for key in words.keys(word)}
    found = index.entries({*index.nearest(encoded[0], CANDIDATES), *index.matching(keys, CANDIDATES)})
    if not terms or not any(map(line_words, found)):
        return Evidence(
            [], np.empty((0, 0, len(TERM_SIGNALS)), np.float32), np.empty((0, len(LINE_SIGNALS)), np.float32)
        )
    weights = np.array([0.25 if term.light else 1.0 for term in terms], np.float32)
    weights /= weights.sum()
    similarities = index.vectors(found) @ encoded.T
    aligned = _Alignment(terms, (word for entry in found for word in _all_words(entry)))
    matches = np.array([aligned.match(_all_words(entry)) for entry in found])
    kept = np.argsort(-(similarities[:, 0] + matches @ weights), kind="stable")[:KEPT]
    entries = [found[row] for row in kept]
    notes = [_same_subject(entry, index.around(entry, _REACH)) for entry in entries]
    others = {other for note in notes for other in note} | set(entries)
    measure = _Measure(
        question,
        _Alignment(terms, (word for one in others for word in _all_words(one))),
        weights,
        matches,
        float(similarities[:, 0].max()),
    )
    by_term, by_line = zip(*map(measure, entries, notes, similarities[kept]), strict=True)
    return Evidence(entries, np.array(by_term, np.float32).transpose(0, 2, 1), np.array(by_line, np.float32))


@dataclass(frozen=True)
class _Measure:
    question: Question
    aligned: _Alignment
    weights: Vectors  # each term's share of the question
    matches: Vectors  # candidate x term, for all that were found
    best_similarity: float

    def __call__(self, entry: Entry, note: list[Entry], similarity: Vectors) -> tuple[list[ArrayLike], list[float]]:
        """`similarity` is the line's to the question, then to the question without each term."""
        terms, match, passage, line = self.question.terms, self.aligned.match, entry.passage, line_words(entry)
        shown = kinds_shown(passage.text, entry.language, bool(passage.day), self.question.text)
        kind_met = np.array([bool(term.kinds & shown) for term in terms])
        in_line = np.maximum(match(line), [_SYNONYM * bool(term.kinds & shown & FIRM) for term in terms])
        in_context = match(_context_words(entry))
        beside = [other for other in note if abs(other.id - entry.id) <= 1 and other.passage.block == passage.block]
        in_note = match(word for other in note for word in line_words(other))
        is_row = passage.shape is Shape.ROW
        in_cells = match(_cell_words(entry) if is_row else ())
        covered = np.maximum.reduce([in_line, in_context, 0.6 * kind_met, 0.6 * in_note])
        translated = entry.language != self.question.language
        by_term: dict[str, ArrayLike] = {
            "in_line": in_line,
            "in_context": in_context,
            "in_neighbours": match(word for other in beside for word in line_words(other)),
            "in_note": in_note,
            "in_cells": in_cells,
            "covered": covered,
            "left_out": 5 * (similarity[0] - similarity[1:]),
            "kind_met": kind_met,
            "light": [term.light for term in terms],
            "focus": [term.focus for term in terms],
            "name": [term.name for term in terms],
            "translated": [translated] * len(terms),
            "share": self.weights,
            "elsewhere": np.maximum(self.matches.max(axis=0) - covered, 0),
            "rare": in_line * [not term.meanings for term in terms] / np.maximum((self.matches > 0.5).sum(axis=0), 1),
        }
        firm, loose = self.question.expects & FIRM, self.question.expects - FIRM - {"manner"}
        own = self.weights * (in_context < 0.5)  # the right topic is not yet an answer
        hits = self.aligned.asked(line) > 0.5
        by_line = {
            "similarity": 2 * similarity[0],
            "similarity_gap": 2 * (similarity[0] - self.best_similarity),
            "firm_met": bool(firm & shown),
            "firm_missed": 3 * (bool(firm) and not firm & shown),
            "loose_met": bool(loose & shown),
            "loose_missed": 2 * (bool(loose) and not loose & shown),
            "translated": translated,
            "row": is_row,
            "row_unnamed": 2 * (is_row and in_cells.max() < 0.5),
            "code": passage.shape is Shape.CODE,
            "dated": bool(passage.day),
            "explained": hits.any(axis=0).sum() / (len(line) + 1),
            "covered": self.weights @ covered,
            "own_covered": own @ in_line / own.sum() if own.any() else 0.5,
            "worst": min((covered[at] for at, term in enumerate(terms) if not term.light), default=0.0),
            "matched": np.log1p(self.weights @ in_line / self.weights.max()),
            "complete": all(term.light or met > 0.8 for term, met in zip(terms, covered, strict=True)),
            "pairs": _adjacent(hits),
        }
        return [by_term[name] for name in TERM_SIGNALS], [float(by_line[name]) for name in LINE_SIGNALS]


def _all_words(entry: Entry) -> tuple[Word, ...]:
    return (*line_words(entry), *_context_words(entry))


def _same_subject(entry: Entry, around: list[Entry]) -> list[Entry]:
    """The other lines that may say what this one is about: not the other rows of its table, nor other days' entries."""
    passage = entry.passage
    return [
        other
        for other in around
        if other.passage.day == passage.day
        and not (
            other.id != entry.id
            and passage.shape is other.passage.shape is Shape.ROW
            and other.passage.block == passage.block
        )
    ]


def _cell_words(entry: Entry) -> list[Word]:
    """A row's words without its headers'."""
    cells = {word for pair in entry.passage.text.split("; ") for word in words.split(pair.partition(": ")[2] or pair)}
    return [word for word in line_words(entry) if word.written in cells]


def _adjacent(hits: NDArray[np.bool_]) -> bool:
    """Do two terms that follow each other in the question also stand together in the line?"""
    return bool((hits[:-1, :-1] & hits[1:, 1:]).any() or (hits[:-1, 1:] & hits[1:, :-1]).any())
