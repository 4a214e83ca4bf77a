"""The matcher's training batches: a few tools of one table that are easy to confuse, with their sentences."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from deixis.lab.cases import Case
from deixis.route.bind import by_rules, with_targets
from deixis.route.bind.draft import Draft
from deixis.route.bind.forms import shape
from deixis.route.decision import Context
from deixis.route.entries import Entry, entries_of
from deixis.route.lexicon import shipped_lexicon
from deixis.route.match.layout import Layout, layout_of
from deixis.route.match.offers import keep_firm
from deixis.route.names import Names
from deixis.route.read import Reader, Reading
from deixis.route.text import fold, spaced
from deixis.table.model import Json
from deixis.train import corpus
from deixis.train.ranker import GUARDED

TOOLS, IDLE, LONGEST = 20, 6, 30  # in a batch; sentences that ask for nothing; in tokens


@dataclass(frozen=True)
class Drill:
    reading: Reading
    meant: int | None  # among the batch's entries
    args: Json
    accepted: frozenset[int]


@dataclass(frozen=True)
class Batch:
    entries: list[Entry]
    layouts: list[Layout]
    drills: list[Drill]

    def drafts(self, drill: Drill, column: int) -> tuple[Draft, Draft]:
        """The draft that the matcher is given, and the rules' own."""
        draft = with_targets(Draft(self.entries[column], drill.reading, shipped_lexicon(), Context()))
        ruled = by_rules(draft.copy())
        keep_firm(draft, ruled, self.layouts[column])
        return draft, ruled


class _Table:
    def __init__(self, cases: Sequence[Case]) -> None:
        table, lexicon = cases[0].table, shipped_lexicon()
        self.reader = Reader(lexicon, Names(table.inventory, lexicon))
        self.entries = [entry for server in table.servers for entry in entries_of(server, table.inventory, lexicon)]
        self.layouts = [layout_of(entry, lexicon) for entry in self.entries]
        self.cases: dict[int | None, list[Case]] = defaultdict(list)
        for case in (case for case in cases if not case.plan and case.table is table):
            reading, meant = self.reader.read(case.text), self.meant(case, range(len(self.entries)))
            if 0 < len(reading.tokens) <= LONGEST and (meant or not (case.accept or GUARDED & reading.cues.keys())):
                own = [at for at in meant if self.entries[at].tool.id == case.exact[0].tool]
                self.cases[max(own, key=lambda at: len(self.entries[at].preset), default=None)].append(case)
        self.asked = [column for column in self.cases if column is not None]

    def meant(self, case: Case, among: Sequence[int]) -> list[int]:
        return [
            column
            for column in among
            for call in case.exact
            if self.entries[column].tool.id == call.tool
            if all(call.args.get(key) == value for key, value in self.entries[column].preset.items())
        ]

    def near(self, column: int) -> list[int]:
        one = self.entries[column]

        def shared(other: Entry) -> float:
            names = len(one.name_terms & other.name_terms) / (len(one.name_terms | other.name_terms) + 1)
            return names + 0.02 * len(one.summary_terms & other.summary_terms) + 0.1 * (one.actions == other.actions)

        return sorted(range(len(self.entries)), key=lambda at: -shared(self.entries[at]))[:9]


class Drills:
    def __init__(self, sets: Sequence[Sequence[Case]], varied: bool = True) -> None:
        self._rng, self._varied = random.Random(), varied
        self._tables = [table for cases in sets if (table := _Table(cases)).asked]
        self._sizes = [sum(map(len, table.cases.values())) for table in self._tables]
        self._values: dict[tuple[str, str], list[str]] = defaultdict(list)
        for case in (case for cases in sets for case in cases if case.exact):
            for name, value in case.exact[0].args.items():
                if isinstance(value, str) and value in case.text:
                    self._values[_sort(name, value)].append(value)

    @property
    def entries(self) -> list[Entry]:
        return [entry for table in self._tables for entry in table.entries]

    def batches(self, seed: int) -> Iterator[Batch]:
        self._rng.seed(seed)
        rng = self._rng
        while True:
            table = rng.choices(self._tables, self._sizes)[0]
            weights = [len(table.cases[column]) for column in table.asked]
            chosen: dict[int, None] = {}
            for drawn in rng.choices(table.asked, weights, k=TOOLS):
                near = table.near(drawn)
                chosen |= dict.fromkeys([drawn, *rng.sample(near, min(len(near), 3))])
                if len(chosen) >= TOOLS:
                    break
            columns = list(chosen)
            drills = [
                self._drill(case, table, column, columns)
                for column in [None, *columns]
                for own in [table.cases.get(column, [])]
                for case in rng.sample(own, min(len(own), IDLE if column is None else 3 + (len(own) > 7)))
            ]
            yield Batch([table.entries[at] for at in columns], [table.layouts[at] for at in columns], drills[:96])

    def pairs(self, seed: int) -> Iterator[corpus.Batch]:
        """For an encoder alone: the tools of a few tables, each with two of its sentences."""
        rng, plain = random.Random(seed), cache(lambda table, text: table.reader.read(text).plain)
        while True:
            tables = rng.choices(self._tables, self._sizes, k=4)
            drawn = {(one, at): None for one in tables for at in rng.sample(one.asked, min(len(one.asked), 36))}
            rows = []
            for label, (table, column) in enumerate(drawn):
                rows.append((rng.choice(table.entries[column].texts), label, True))
                rows += [(plain(table, case.text), label, False) for case in rng.choices(table.cases[column], k=2)]
            yield corpus.Batch(*map(list, zip(*rows, strict=True)))

    def _drill(self, case: Case, table: _Table, column: int | None, columns: list[int]) -> Drill:
        text, args = case.text, dict(case.exact[0].args) if case.exact else {}
        if self._varied:
            text = self._vary(text, args, table.entries[column]) if column is not None else text
            text = fold(text) if self._rng.random() < 0.15 else text
            text = text.rstrip(" ?") if self._rng.random() < 0.2 else text
        accepted = frozenset(map(columns.index, table.meant(case, columns)))
        return Drill(table.reader.read(text), None if column is None else columns.index(column), args, accepted)

    def _vary(self, text: str, args: Json, entry: Entry) -> str:
        """Swap values for others of their sort, so that it learns where a value stands and not the value."""
        for slot in entry.slots:
            value = args.get(slot.key)
            if isinstance(value, str) and not slot.options and not slot.kinds and self._rng.random() < 0.35:
                alone = text.count(value) == 1 and str(args).count(value) == 1
                if alone and (others := self._values.get(_sort(slot.key, value))):
                    args[slot.key] = self._rng.choice(others)
                    text = text.replace(value, args[slot.key])
        return text


def _sort(name: str, value: str) -> tuple[str, str]:
    form = shape(value)
    return spaced(name).rpartition(" ")[2], "words" if set(form) <= set("a -") else form
