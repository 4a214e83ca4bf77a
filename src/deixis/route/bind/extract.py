"""Which stretch of a sentence is a string argument's value.

A small network scores each token as the start, the inside and the end of the value, from what surrounds it.
Its features are small words, classes of words and their relation to the tool, so it carries over to any table.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import log1p
from typing import TYPE_CHECKING
from zlib import crc32

import numpy as np

from deixis.route.bind.priors import priors
from deixis.route.entries import Slot
from deixis.route.network import Network
from deixis.route.read import Reading
from deixis.route.signals import Matrix

if TYPE_CHECKING:
    from deixis.route.bind.draft import Draft

_SMALL = (
    "determiner",
    "preposition",
    "origin",
    "goal",
    "to",
    "naming",
    "saying",
    "conjunction",
    "link",
    "courtesy",
    "pronoun",
)
_SPANS = ("quote", "url", "email", "path", "code")
_ROLES = (
    "text",
    "command",
    "path",
    "url",
    "origin",
    "goal",
    "date",
    "email",
    "clock",
    "identifier",
    "holder",
    "glob",
    "content",
)
_REACH = (-2, -1, 0, 1, 2)
_NEVER = -1e4


class Extractor:
    def __init__(self, network: Network, vocabularies: Iterable[str]) -> None:
        """`vocabularies` holds the terms of each capability: a word that many of them use is rarely a value."""
        self._network = network
        self._spread = Counter(term for words in vocabularies for term in words.split())

    def _sentence(self, reading: Reading) -> Matrix:
        tokens, small = reading.tokens, reading.language.small
        spans = {at: span for span in reading.spans for at in span.at}
        named = {at for mention in reading.mentions for at in mention.at}
        counted = {at for quantity in reading.quantities for at in quantity.at}
        later = {at for place in reading.cues.get("later", ()) for at in place}
        verb = next((at for at, token in enumerate(tokens) if token.verb), -1)
        opener = next((at for at, token in enumerate(tokens) if token.content), -1)
        closer = max((at for at, token in enumerate(tokens) if token.content), default=-1)
        colon = next((at for at, token in enumerate(tokens) if token.text == ":"), len(tokens))
        rows = []
        for at, token in enumerate(tokens):
            raw, span = reading.text[token.start : token.end], spans.get(at)
            value = span.value if span else ""
            rows.append([
                1, token.function, token.kind == "mark", token.text == ":", token.text == ",", token.kind == "digits",
                *(token.text in small[name] for name in _SMALL),
                token.verb, token.past, at == verb, at < verb, bool(token.actions), bool(token.things), token.known,
                token.follows, at == opener, at == closer, at > closer, at > colon,
                at > 0 and raw[0].isupper(), len(raw) > 1 and raw.isupper(), not raw.isascii(),
                log1p(self._spread[token.stem]) / 3, token.content and not self._spread[token.stem],
                *(span is not None and span.kind == kind for kind in _SPANS),
                *(sign in value for sign in ".:/*"), value[:1] in ("#", ".", "-"),
                span is not None and span is reading.spans[0], span is not None and span is reading.spans[-1],
                *_one_of(token.text if token.function else "", 24), value.isupper(), "=" in value, value[:1].isdigit(),
                at in named, at in counted, at in later, "shell_command" in token.alone, "sql_verb" in token.alone,
            ])  # fmt: skip
        return np.array(rows, np.float32)

    def features(self, draft: Draft, slots: Sequence[Slot], rivals: Sequence[Slot]) -> Matrix:
        """Slots × tokens × features. `rivals` are all the slots that could take a string."""
        reading, entry = draft.reading, draft.entry
        if "extract" not in reading.notes:
            reading.notes["extract"] = self._sentence(reading)
        size = len(reading.tokens)
        anchors = {slot.key: set(draft.anchors(slot)) for slot in entry.slots}
        anchored = Counter(at for places in anchors.values() for at in places)
        of_tool = np.array([
            [
                not token.terms.isdisjoint(entry.name_terms), not token.terms.isdisjoint(entry.server_terms),
                not token.terms.isdisjoint(entry.summary_terms), draft.explains(token),
                not token.actions.isdisjoint(entry.actions),
                token.stem in draft.usual, not token.terms.isdisjoint(draft.usual), at in draft.used,
            ]
            for at, token in enumerate(reading.tokens)
        ], np.float32)  # fmt: skip
        needed = [slot for slot in rivals if slot.param.required]
        small, blocks = reading.language.small, []
        heads = [-1]  # for each token, the word that may announce it
        for at, token in enumerate(reading.tokens):
            skipped = token.kind == "mark" or token.text in small["naming"] | small["link"]
            heads.append(heads[-1] if skipped and token.text != "," else at)
        for slot in slots:
            own = anchors[slot.key]
            first = min(own, default=size)
            others = {at for at, count in anchored.items() if count > (at in own)}
            described = {at for at, token in enumerate(reading.tokens) if not token.terms.isdisjoint(slot.about)}
            towards = (
                small["goal"] | small["to"]
                if "goal" in slot.roles
                else small["origin"]
                if "origin" in slot.roles
                else ()
            )
            of_slot = [
                [
                    at in own, at in others, at in described, at > first,
                    heads[at] in own, heads[at] in others, heads[at] in described, reading.governor(at) in towards,
                ]
                for at in range(size)
            ]  # fmt: skip
            own_rows = np.hstack([reading.notes["extract"], of_tool, np.array(of_slot, np.float32)])
            padded = np.zeros((size + 4, own_rows.shape[1]), np.float32)
            padded[2:-2] = own_rows
            place = next((at for at, other in enumerate(needed) if other is slot), -1)
            whole = [
                slot.param.required, slot.param.is_list, bool(slot.options), bool(slot.param.pattern), bool(own),
                *(role in slot.roles for role in _ROLES), "name" in slot.words, len(needed) > 1, len(needed) > 2,
                place == 0, place == len(needed) - 1 > 0,
                any("text" in other.roles for other in needed if other is not slot),
                bool(entry.actions & {"create", "add"}), "search" in entry.actions,
                *_one_of(slot.words[-1] if slot.words else "", 48), reading.language.code == "en", bool(reading.spans),
                any(span.kind == "quote" for span in reading.spans),
            ]  # fmt: skip
            windows = [padded[2 + shift : 2 + shift + size] for shift in _REACH]
            blocks.append(np.hstack([*windows, np.broadcast_to(np.array(whole, np.float32), (size, len(whole)))]))
        return np.array(blocks)

    def scores(self, draft: Draft, slots: Sequence[Slot], rivals: Sequence[Slot]) -> Matrix:
        """Slots × first token × last token; "no value" scores 0."""
        return stretch_scores(self._network(self._network.standard(self.features(draft, slots, rivals))))


@lru_cache(maxsize=1024)
def _one_of(word: str, size: int) -> tuple[bool, ...]:
    """A word's identity, hashed. Only function words and parameters' names get one."""
    return tuple(bool(word) and crc32(word.encode()) % size == place for place in range(size))


def stretch_scores(outputs: Matrix) -> Matrix:
    start, inside, end = np.moveaxis(outputs, -1, 0)
    upto = np.cumsum(inside, axis=-1)
    scores: Matrix = (start - upto + inside)[..., :, None] + (end + upto)[..., None, :]
    return scores


def allowed(draft: Draft, slot: Slot) -> Matrix:
    """The prior of each stretch that can be this slot's value, and far less for the others.

    A value never cuts a word such as "web-01", takes a token in use, or hides a leading negation. Only a date or a
    message may hold "tomorrow".
    """
    reading = draft.reading
    chunks = np.array([-1, *(token.chunk for token in reading.tokens), -2])
    barred = set(draft.used)
    verb = next((at for at, token in enumerate(reading.tokens) if token.verb), 0)
    barred.update(place.start for place in reading.cues.get("negation", ()) if place.start <= verb)
    message = (
        "text" in slot.roles
        and slot.param.required
        and draft.entry.actions.isdisjoint(draft.lexicon.groups["immediate"])
    )
    if "command" in slot.roles or not (message or slot.roles & {"date", "clock"}):
        barred.update(
            at for place in reading.cues.get("later", ()) for at in place if reading.tokens[at].kind != "quote"
        )
    blocked = np.zeros(len(chunks) - 1)
    blocked[[at + 1 for at in barred]] = 1
    blocked = np.cumsum(blocked)
    opens = (chunks[1:-1] != chunks[:-2]) & np.array([token.kind != "mark" for token in reading.tokens])
    bonus = 0
    if "command" in slot.roles:  # nor does a command begin with its own option
        opens[[span.at.start for span in reading.spans if span.value.startswith("-")]] = False
        if (lead := _program(reading, barred)) is not None:  # and it begins with its program's name
            opens, bonus = np.arange(len(opens)) == lead, 8
    fine = np.triu(opens[:, None] & (chunks[1:-1] != chunks[2:]) & (blocked[1:] == blocked[:-1, None]))
    if "command" not in slot.roles and not slot.param.is_list:  # a quotation is a value by itself
        quotes = np.cumsum([0, *(token.kind == "quote" for token in reading.tokens)])
        fine &= (quotes[1:] == quotes[:-1, None]) | np.eye(len(fine), dtype=bool)
    return np.where(fine, priors(draft, slot) + np.float32(bonus), np.float32(_NEVER))


def _program(reading: Reading, barred: set[int]) -> int | None:
    quoted = any(span.kind == "quote" for span in reading.spans if len(span.value.split()) > 1)
    for at, token in enumerate(reading.tokens):
        shouted = token.actions and len(token.text) > 3 and reading.text[token.start : token.end].isupper()
        alone = at == 0 or reading.tokens[at - 1].chunk != token.chunk
        if at not in barred and alone and (shouted or (not quoted and token.alone & {"shell_command", "sql_verb"})):
            return at
    return None


def verbatim(reading: Reading, places: range) -> str:
    """The words as typed, with the signs that cling to them; a lone quotation without its marks."""
    if span := next((span for span in reading.spans if span.at == places), None):
        return span.value
    text, tokens = reading.text, reading.tokens
    start, end = tokens[places[0]].start, tokens[places[-1]].end
    floor = tokens[places[0] - 1].end if places[0] else 0
    ceiling = tokens[places[-1] + 1].start if places[-1] + 1 < len(tokens) else len(text)
    before = re.search(r"(?<=\s)[^\s'’]*$", text[floor:start])
    return (before[0] if before else "") + text[start:end] + text[end:ceiling].rstrip(" '’")
