"""A sentence against one tool, as the numbers that the matcher reads beside the encoder's vectors.

None of them names a word or a tool, so they carry over to any table. What the rules would bind is among them.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import log1p

import numpy as np
from numpy.typing import NDArray

from deixis.route.bind.amounts import fits
from deixis.route.bind.choices import option_match
from deixis.route.bind.draft import Draft
from deixis.route.bind.forms import as_url, is_file, shape
from deixis.route.match.layout import Layout
from deixis.route.read import Reading
from deixis.route.signals import Matrix
from deixis.route.slots import with_actions

_SMALL = ("determiner", "preposition", "origin", "goal", "to", "naming", "conjunction", "courtesy", "without")
_SPANS = ("quote", "url", "email", "path", "code")
_REACH = 4  # two tokens further apart only know which comes first

# What ties a slot to a token. The first four also steer attention.
NAMES, DESCRIBES, RULED, ANNOUNCED, PRECEDES, SHAPED, AMOUNT, FIT, DEFAULT, SPELLS, PAIRS = range(11)
# How two nodes stand to each other: both of the tool, both tokens, or one of each, by what ties them.
_BETWEEN_TOKENS, ACROSS, _WAYS = 1, 10, 19
_TO_WORD, _TO_TOOL, RELATIONS = 16, 18, ACROSS + 2 * _WAYS


@dataclass(frozen=True)
class View:
    tool: Matrix
    slots: Matrix
    words: Matrix
    tokens: Matrix
    choices: Matrix
    pairs: Matrix  # each slot, then each choice × token
    relations: NDArray[np.intp]  # between nodes: the tool, its slots, the words of its name, then the tokens


@dataclass(frozen=True)
class _Sentence:
    rows: Matrix
    places: dict[str, list[int]]  # of each term
    announcers: NDArray[np.intp]  # for each token, the word that may announce it; -1 for none
    shapes: list[tuple[range, str]]


def view_of(draft: Draft, ruled: Draft, layout: Layout) -> View:
    """`draft` holds the inventory's targets alone, and `ruled` is what the rules went on to make of it."""
    reading, entry, company = draft.reading, draft.entry, draft.entry.company
    if "sentence" not in reading.notes:
        reading.notes["sentence"] = _sentence(reading)
    sentence: _Sentence = reading.notes["sentence"]
    of_tool = np.array([
        (
            not token.loose.isdisjoint(entry.name_terms), not token.loose.isdisjoint(entry.server_terms),
            not token.loose.isdisjoint(entry.summary_terms), not token.loose.isdisjoint(entry.terms),
            token.stem[:4] in layout.openings, not token.actions.isdisjoint(entry.actions),
            not token.actions.isdisjoint(entry.near_actions), not token.actions.isdisjoint(layout.opposites),
            at in draft.used, at in ruled.used, company.is_brand(token), not token.loose.isdisjoint(company.shared),
            token.stem in company.named, not token.loose.isdisjoint(company.named),
            not token.loose.isdisjoint(company.spoken),
        )
        for at, token in enumerate(reading.tokens)
    ], np.float32)  # fmt: skip
    pairs, choices = _pairs(draft, ruled, layout, sentence)
    of_slots = pairs[: len(layout.slots)]
    bound = np.array([(slot.key in draft.values, slot.key in ruled.values) for slot in layout.slots], np.float32)
    said = [not (part.isdisjoint(reading.terms) and part.isdisjoint(sentence.places)) for part in entry.name_parts]
    spoken = np.zeros((len(layout.words), len(reading.tokens)), np.intp)
    for row, terms in enumerate(layout.words):
        spoken[row, [at for term in terms for at in sentence.places.get(term, ())]] = 1
    words = [
        (row.any(), any(term[0] == "!" for term in terms)) for row, terms in zip(spoken, layout.words, strict=True)
    ]
    tool = [
        (sum(said) + 0.5) / (len(said) + 1), log1p(len(said) - sum(said)), log1p(len(layout.slots)) / 2,
        log1p(sum(slot.param.required for slot in layout.slots)), bool(entry.preset),
        bool(entry.actions & draft.lexicon.groups["read"]), "question" in reading.cues,
    ]  # fmt: skip
    return View(
        np.concatenate([np.array(tool, np.float32), of_tool.max(axis=0)])[None],
        np.hstack([layout.slot_rows, bound.reshape(-1, 2), of_slots.max(axis=1)]),
        np.array(words, np.float32).reshape(-1, 2),
        np.hstack([sentence.rows, of_tool, of_slots.max(axis=0, initial=0)]),
        choices,
        pairs,
        _relations(of_slots, spoken, reading),
    )


def _sentence(reading: Reading) -> _Sentence:
    tokens, small = reading.tokens, reading.language.small
    spans = {at: span for span in reading.spans for at in span.at}
    named = {at for mention in reading.mentions for at in mention.at}
    counted = {at: quantity for quantity in reading.quantities for at in quantity.at}
    later = {at for place in reading.cues.get("later", ()) for at in place}
    verb = next((at for at, token in enumerate(tokens) if token.verb), -1)
    closer = max((at for at, token in enumerate(tokens) if token.content), default=-1)
    colon = next((at for at, token in enumerate(tokens) if token.text == ":"), len(tokens))
    passing = small["naming"] | small["link"]
    rows, announcers, shouted = [], [-1], reading.text.isupper()
    places: dict[str, list[int]] = {}
    for at, token in enumerate(tokens):
        raw, span = reading.text[token.start : token.end], spans.get(at)
        kind, value = (span.kind, span.value) if span else ("", "")
        rows.append([
            token.function, token.kind == "mark", token.text == ":", token.text == ",", token.kind == "digits",
            *[token.text in small[name] for name in _SMALL],
            token.verb, token.past, at == verb, at < verb, bool(token.actions), bool(token.things), token.known,
            token.follows, at == 0, at == closer, at > closer, at > colon,
            at > 0 and raw[0].isupper() and not shouted, len(raw) > 1 and raw.isupper() and not shouted,
            *[kind == one for one in _SPANS], *[sign in value for sign in ".:/*= "], value[:1] in ("#", "@", "-"),
            value.isupper(), value[:1].isdigit(), bool(value) and is_file(value), bool(value and as_url(value)),
            at in named, at in counted, at in counted and bool(counted[at].unit), at in later,
            "shell_command" in token.alone, "sql_verb" in token.alone,
        ])  # fmt: skip
        for term in with_actions(token) | token.loose:
            places.setdefault(term, []).append(at)
        skipped = token.kind == "mark" or token.text in passing
        announcers.append(announcers[-1] if skipped and token.text != "," else at)
    formed = (*(span.at for span in reading.spans), *(quantity.at for quantity in reading.quantities))
    shapes = [(place, shape(reading.said(place).strip("\"'`«» "))) for place in formed]
    return _Sentence(np.array(rows, np.float32), places, np.array(announcers[:-1], np.intp), shapes)


def _pairs(draft: Draft, ruled: Draft, layout: Layout, sentence: _Sentence) -> tuple[Matrix, Matrix]:
    reading, places, size = draft.reading, sentence.places, len(layout.slots)
    pairs = np.zeros((size + len(layout.choices), len(reading.tokens) + 1, PAIRS), np.float32)  # -1 is no token

    def mark(row: int, tie: int, terms: frozenset[str]) -> None:
        for term in terms & places.keys() if len(terms) < len(places) else (t for t in places if t in terms):
            for at in places[term]:
                pairs[row, at, tie] = 1

    for row, slot in enumerate(layout.slots):
        mark(row, NAMES, slot.calling)
        mark(row, DESCRIBES, slot.about)
        for at in ruled.places.get(slot.key, ()):
            pairs[row, at, RULED] = 1
        for place, form in sentence.shapes if layout.shapes[row] else ():
            pairs[row, place.start : place.stop, SHAPED] = form in layout.shapes[row]
        for quantity, fit in fits(draft, slot):
            pairs[row, quantity.at.start : quantity.at.stop, AMOUNT : FIT + 1] = 1, fit / 3
        if isinstance(slot.param.default, str):
            mark(row, DEFAULT, frozenset([slot.param.default]))
    pairs[:size, :-1, ANNOUNCED] = pairs[:size, sentence.announcers, NAMES]
    pairs[:size, :-1, PRECEDES] = pairs[:size, 1:, NAMES]
    pairs[size:] = pairs[[choice.slot for choice in layout.choices]]
    choices = np.zeros((len(layout.choices), 5), np.float32)
    for row, choice in enumerate(layout.choices):
        slot, score = layout.slots[choice.slot], 0.0
        if choice.option:
            score, spelt = option_match(draft, slot, choice.option)
            for at in spelt:
                pairs[size + row, at, SPELLS] = 1
        chosen = ruled.values.get(slot.key)
        picked = choice.value in chosen if isinstance(chosen, list) else choice.value == chosen
        choices[row] = score, picked, choice.value == slot.param.default, choice.value is True, choice.value is False
    return pairs[:, :-1], choices


@lru_cache(maxsize=64)
def _distances(size: int) -> NDArray[np.intp]:
    places = np.arange(size)
    return np.asarray(np.clip(places - places[:, None], -_REACH, _REACH) + _REACH + _BETWEEN_TOKENS, np.intp)


def _relations(of_slots: Matrix, spoken: NDArray[np.intp], reading: Reading) -> NDArray[np.intp]:
    first, size = 1 + len(of_slots) + len(spoken), len(reading.tokens)
    chunks = np.array([token.chunk for token in reading.tokens])
    ties = (of_slots[:, :, :4] @ np.array([1, 2, 4, 8], np.float32)).astype(np.intp)
    relations = np.zeros((first + size, first + size), np.intp)
    relations[first:, first:] = np.where(chunks == chunks[:, None], _BETWEEN_TOKENS + _REACH, _distances(size))
    relations[:first, first:] = ACROSS + np.concatenate([np.full((1, size), _TO_TOOL), ties, _TO_WORD + spoken])
    relations[first:, :first] = _WAYS + relations[:first, first:].T
    return relations
