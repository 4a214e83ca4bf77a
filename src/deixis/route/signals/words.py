"""The words and things that a sentence shares with a tool."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from deixis.route.entries import Entry
from deixis.route.lexicon import Lexicon
from deixis.route.signals import Matrix, Query
from deixis.route.text import spaced

_FIELDS = np.array([1, 1 | 2, 1 | 2 | 4, 1 | 2 | 4 | 8, 31, 32, 63, 64], np.uint8)[:, None, None]


def _opening(term: str) -> str:
    return f"{term[:5]}…" if len(term) >= 5 and term[0] != "#" else term


class Words:
    name, costly = "words", False
    features = (
        "in_name", "in_server", "in_summary", "in_tool", "in_details", "in_pack", "in_any", "alike",
        "name_weight", "summary_weight", "name_said", "name_unsaid", "server_said", "same_device", "other_device",
        "same_server", "other_server", "loosely_in_name", "loosely_in_summary", "loosely_in_details",
        "name_loosely_said", "name_loosely_unsaid",
    )  # fmt: skip

    def __init__(self, entries: Sequence[Entry], inherited: Sequence[frozenset[str]], lexicon: Lexicon) -> None:
        self._size = size = len(entries)
        self._rarities = 1 - 0.75 * np.log(np.maximum(np.arange(size + 1), 1)) / np.log(size + 2)  # by count of tools
        self._devices = frozenset(f"#{thing}" for thing in lexicon.groups["devices"])
        self._where: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(size, np.uint8))
        self._parts: dict[str, list[int]] = defaultdict(list)
        owners: list[int] = []
        parts: list[frozenset[str]] = []
        for column, entry in enumerate(entries):
            alike = {_opening(term) for term in entry.name_terms | entry.server_terms | entry.summary_terms}
            fields = (
                entry.name_terms,
                entry.server_terms,
                entry.summary_terms,
                entry.terms,
                entry.described,
                inherited[column],
                alike,
            )
            for bit, terms in enumerate(fields):
                for term in terms:
                    self._where[term][column] |= 1 << bit
            for part in entry.name_parts:
                for term in part:
                    self._parts[term].append(len(parts))
                owners.append(column)
                parts.append(part)
        self._where = dict(self._where)
        self._owners = np.array(owners, np.intp)
        self._part_weights = np.array(
            [0.3 if part & lexicon.vague else float(self._rarity(self._spread(part) & 7)) for part in parts], np.float32
        )
        self._name_sizes = np.bincount(self._owners, self._part_weights, size)
        self._servers: dict[str, np.ndarray] = {}
        for server in {entry.tool.server for entry in entries}:
            for token in lexicon.analyse(spaced(server)):
                if token.content and token.stem:
                    own = np.array([entry.tool.server == server for entry in entries])
                    self._servers[token.stem] = self._servers.get(token.stem, own) | own
        self._has_device = self._spread(self._devices) & 3 > 0

    def _spread(self, terms: frozenset[str] | set[str]) -> np.ndarray:
        """For each entry, the fields that hold any of these terms."""
        bits = np.zeros(self._size, np.uint8)
        for term in terms:
            if (found := self._where.get(term)) is not None:
                bits |= found
        return bits

    def _rarity(self, hits: np.ndarray) -> np.ndarray:
        return np.asarray(self._rarities[(hits > 0).sum(axis=-1)])

    def _name_said(self, terms: frozenset[str]) -> tuple[np.ndarray, np.ndarray]:
        covered = np.zeros(len(self._owners), np.float32)
        covered[[part for term in terms for part in self._parts.get(term, ())]] = 1
        weight = np.bincount(self._owners, covered * self._part_weights, self._size)
        return (weight + 0.05) / (self._name_sizes + 0.1), np.log1p(np.maximum(self._name_sizes - weight, 0))

    def score(self, query: Query) -> Matrix:
        reading = query.reading
        named = {at for mention in reading.mentions if mention.opaque for at in mention.at}
        named |= {at for quantity in reading.quantities for at in quantity.at}
        said: list[set[str]] = []
        loose: list[set[str]] = []
        for at, token in enumerate(reading.tokens):
            if token.kind == "word" and token.content and at not in named:
                if not (token.follows and said):
                    said.append(set())
                    loose.append(set())
                said[-1] |= {*token.terms, _opening(token.stem)}
                loose[-1] |= {term for term in token.loose - token.terms if term in self._where}
            elif token.kind == "url":
                said.append(set(token.terms))
                loose.append(set())
        rows = np.zeros((len(self.features), self._size), np.float32)
        if said:
            bits = np.array([self._spread(terms) for terms in said])
            weights = self._rarity(bits & 15).astype(np.float32)
            shared = weights @ (bits & _FIELDS > 0)
            rows[:8] = shared / weights.sum()
            rows[8:10] = np.log1p(shared[[0, 2]])
            rows[17:20] = rows[:5:2]
            if any(loose):
                bits |= np.array([self._spread(terms) for terms in loose])
                weights = self._rarity(bits & 15).astype(np.float32)
                rows[17:20] = weights @ (bits & _FIELDS[:5:2] > 0) / weights.sum()
        rows[10:12] = self._name_said(reading.terms)
        rows[20:22] = self._name_said(reading.terms.union(*loose)) if any(loose) else rows[10:12]
        rows[12] = self._spread(reading.terms) & 2 > 0
        if devices := reading.terms & self._devices:
            same = self._spread(devices)
            rows[13], rows[14] = same & 3 > 0, self._has_device & (same & 7 == 0)
        if called := {token.stem for at, token in enumerate(reading.tokens) if at not in named} & self._servers.keys():
            rows[15] = np.any([self._servers[stem] for stem in called], axis=0)
            rows[16] = (self._spread(called) & 15 == 0) & (rows[15] == 0)
        return rows
