"""The sentence's verbs against the tool's action, and its values against the tool's parameters."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from deixis.route.entries import Entry
from deixis.route.lexicon import Lexicon
from deixis.route.signals import Matrix, Query
from deixis.route.slots import Slot


class Actions:
    name, costly = "actions", False
    features = (
        "verb", "verb_kin", "verb_opposite", "verb_described", "hint", "hint_kin", "hint_opposite", "hint_described",
        "verb_share", "reads", "reads_asked", "unknown",
    )  # fmt: skip

    def __init__(self, entries: Sequence[Entry], lexicon: Lexicon) -> None:
        self._size = len(entries)
        self._by_action: dict[str, Matrix] = {}
        for column, entry in enumerate(entries):
            kin, opposite = (
                frozenset().union(*(related.get(action, ()) for action in entry.actions)) - entry.actions
                for related in (lexicon.kin, lexicon.opposites)
            )
            for row, actions in enumerate((entry.actions, kin, opposite, entry.other_actions)):
                for action in actions:
                    self._by_action.setdefault(action, np.zeros((4, self._size), np.float32))[row, column] = 1
        self._reads = np.array(
            [
                entry.tool.annotations.get("readOnlyHint") is True
                or bool(entry.actions and entry.actions <= lexicon.groups["read"])
                for entry in entries
            ]
        )
        self._unknown = np.array([not entry.actions for entry in entries])

    def _total(self, actions: Iterable[str]) -> Matrix:
        total = np.zeros((4, self._size), np.float32)
        for action in actions:
            if action in self._by_action:
                total += self._by_action[action]
        return np.minimum(total, 1)

    def score(self, query: Query) -> Matrix:
        reading = query.reading
        rows = np.empty((len(self.features), self._size), np.float32)
        rows[:4], rows[4:8] = self._total(reading.verbs), self._total(reading.hints)
        rows[8] = rows[0] / max(len(reading.verbs), 1)
        asks = "question" in reading.cues or (
            reading.word(len(reading.tokens) - 1) == "?" and "polite" not in reading.cues
        )
        rows[9], rows[10], rows[11] = self._reads, (2 * self._reads - 1) * asks, self._unknown
        return rows


class Values:
    name, costly = "values", False
    features = (
        "takes_name",
        "lacks_name",
        "takes_number",
        "lacks_number",
        "takes_literal",
        "lacks_literal",
        "takes_color",
        "takes_command",
    )

    def __init__(self, entries: Sequence[Entry], lexicon: Lexicon) -> None:
        def having(test: Callable[[Slot], object], required: bool = False) -> Matrix:
            slots = (
                [s for s in e.slots if s.key not in e.tool.fixed and s.param.required >= required] for e in entries
            )
            return np.array([any(map(test, own)) for own in slots], np.float32)

        def both(test: Callable[[Slot], object]) -> Matrix:
            return np.stack([having(test), having(test, required=True)])

        def takes(name: str) -> Callable[[Slot], bool]:
            return lambda slot: any(kind.name == name for kind in slot.kinds)

        self._size = len(entries)
        kinds = {kind.name for entry in entries for slot in entry.slots for kind in slot.kinds}
        self._kinds = {kind: having(takes(kind)) for kind in kinds}
        self._needs_name = having(lambda slot: slot.kinds, required=True)
        self._number = both(lambda slot: slot.param.numeric and not slot.kinds)
        self._literals = {
            "url": both(lambda s: "url" in s.roles),
            "path": both(lambda s: "path" in s.roles and not s.kinds),
        }
        self._command = having(lambda slot: "command" in slot.roles, required=True)
        self._colors = lexicon.tints
        self._color = having(
            lambda s: "color" in s.roles or "red" in s.words or any(o.value == "red" for o in s.options)
        )

    def score(self, query: Query) -> Matrix:
        reading = query.reading
        rows = np.zeros((len(self.features), self._size), np.float32)
        for mention in reading.mentions:
            if mention.kind in self._kinds:
                rows[0] = np.maximum(rows[0], self._kinds[mention.kind] * mention.quality)
        rows[1] = self._needs_name * (rows[0] == 0)
        rows[3 - bool(reading.quantities)] = self._number[1 - bool(reading.quantities)]
        for kind, taking in self._literals.items():
            absent = not any(span.kind in (kind, "code") for span in reading.spans)
            rows[4 + absent] += taking[int(absent)]
        rows[6] = self._color * any(token.things & self._colors for token in reading.tokens)
        flagged = any(span.value.startswith("-") for span in reading.spans)
        rows[7] = self._command * (
            flagged + any(token.alone & {"shell_command", "sql_verb"} for token in reading.tokens)
        )
        return rows
