"""What binding says of a candidate: what it filled, what it lacks, and what it leaves unexplained."""

from dataclasses import dataclass
from math import exp, log1p

from deixis.route.bind.draft import Draft
from deixis.route.bind.strings import is_prose
from deixis.route.names import WHOLE
from deixis.route.read import Reading, Span

SENTENCE = (
    "question", "howto", "polite", "order", "past", "statement", "negation", "later",
    "question_mark", "length", "has_verb", "has_thing", "has_name", "strange", "table_size",
)  # fmt: skip
BINDING = (
    "has_slots", "bound", "missing", "missing_target", "stranger", "out_of_range", "guesses", "named", "defaulted",
    "prose",
    "used", "left_name", "left_part_name", "left_number", "left_literal", "left_code", "left_color", "left_room",
    "left_thing",
    "left_verb", "left_known", "left_strange", "left_share", "usual_thing", "usual_verb", "usual_other", "facet",
    "ragged", "dropped", "passed_over", "left_optional", "clean",
    "left_described", "left_sibling", "left_spoken", "left_foreign", "sibling_in_value", "sibling_said",
    "glossed_name", "glossed", "glossed_described", "glossed_sibling", "unglossed", "unglossed_share",
    "left_option", "left_flag", "left_detail", "bare_count", "brand_in_value", "edged",
)  # fmt: skip
MATCHER = ("heard", "agreement", "agreement_share", "weakest", "overruled", "margin", "unplaced", "optional")
_ASSURED = 2  # in log-odds: the least agreement of a call that has its verb and its target, and leaves no word out


def sentence_features(reading: Reading, table_size: int) -> list[float]:
    words = [token for token in reading.tokens if token.content]
    return [
        *(cue in reading.cues for cue in SENTENCE[:8]),
        reading.word(len(reading.tokens) - 1) == "?" and "polite" not in reading.cues,
        log1p(len(words)),
        bool(reading.verbs),
        any(token.things for token in words),
        bool(reading.mentions),
        sum(not token.known for token in words) / (len(words) + 1),
        log1p(min(table_size, 100)),
    ]


@dataclass(frozen=True)
class Evidence:
    draft: Draft
    features: list[float]
    unexplained: tuple[str, ...]
    dropped: tuple[str, ...]  # names, numbers and literals that the call would leave out: it must not run unasked


def _places(reading: Reading) -> tuple[list[int], set[int], set[int]]:
    """Of the words that say something; of the numbers and asides, which need no explaining; and of the names."""
    if "places" not in reading.notes:
        counted = {at for quantity in reading.quantities for at in quantity.at}
        reading.notes["places"] = (
            [at for at, token in enumerate(reading.tokens) if token.content and not token.follows],
            counted | {at for cue in ("remember", "aside") for place in reading.cues.get(cue, ()) for at in place},
            {at for mention in reading.mentions for at in mention.at},
        )
    places: tuple[list[int], set[int], set[int]] = reading.notes["places"]
    return places


def weigh(draft: Draft, usual: frozenset[str]) -> Evidence:
    """`usual` holds the terms of the tool's examples, its own and those that it inherits."""
    reading, tokens, lexicon = draft.reading, draft.reading.tokens, draft.lexicon
    content, counted, mentioned = _places(reading)
    foreign = [at for at in content if at not in draft.used and at not in counted and not draft.explains(tokens[at])]
    customary = [tokens[at] for at in foreign if tokens[at].terms & usual]
    left = [at for at in foreign if not tokens[at].terms & usual]
    names = [m for m in reading.mentions if draft.free(m.at) and (m.opaque or any(at in foreign for at in m.at))]
    sure = [mention for mention in names if mention.quality >= WHOLE]
    numbers = [quantity for quantity in reading.quantities if draft.free(quantity.at)]
    spans = [span for span in reading.spans if draft.free(span.at) and mentioned.isdisjoint(span.at)]
    literals = [span for span in spans if span.kind != "code"]
    things = [tokens[at].things for at in left if tokens[at].things]
    colors = [at for at in content if at not in draft.used and not tokens[at].things.isdisjoint(lexicon.tints)]
    given = [key for key, origin in draft.origins.items() if origin.source != "fixed" and key not in draft.entry.preset]
    features = [
        bool(draft.entry.slots),
        log1p(len(given)),
        log1p(len(draft.missing)),
        any(slot.kinds and slot.key in draft.missing for slot in draft.entry.slots),
        bool(draft.stranger),
        bool(draft.out_of_range),
        log1p(draft.guesses),
        draft.named,
        draft.defaulted,
        len(draft.prose.intersection(content)) / (len(content) + 1),
        len((draft.used - draft.prose).intersection(content)) / (len(content) + 1),
        bool(sure),
        len(names) > len(sure),
        log1p(len(numbers)),
        bool(literals),
        log1p(sum(span.kind == "code" and span.at.start in foreign for span in spans)),
        bool(colors),
        any(tokens[at].things & lexicon.rooms for at in foreign),
        log1p(len(things)),
        log1p(sum(tokens[at].verb for at in left)),
        log1p(sum(tokens[at].known for at in left)),
        log1p(sum(not tokens[at].known for at in left)),
        len(left) / (len(content) + 0.5),
        log1p(sum(bool(token.things) for token in customary)),
        log1p(sum(token.verb for token in customary)),
        log1p(len(customary)),
        bool(draft.entry.preset),
    ]
    figures = [
        q
        for q in numbers
        if not q.vague and not (q.unit in ("notch", "second") and q.value <= 1 + (q.unit == "second" and not q.marker))
    ]
    dropped = [
        *(
            mention.at
            for mention in sure
            if mention.opaque or any(at in left for at in mention.at) or _is_room(draft, mention.at)
        ),
        *(quantity.at for quantity in figures if "#number" not in usual or draft.entry.slots),
        *(
            span.at
            for span in spans
            if span.kind not in ("quote", "code") or (draft.entry.slots and _is_a_value(draft, span))
        ),
    ]
    features += [draft.ragged, bool(dropped), draft.passed_over, _left_optional(draft)]
    agrees = (reading.verbs | reading.hints) & (draft.entry.near_actions - {"set"} | draft.entry.actions)
    features.append(clean := bool(agrees) and not (foreign or dropped or draft.missing or draft.ragged))
    features += _in_company(draft, content, foreign)
    features += _glossed(draft, left, len(content))
    features += [*_passed_by(draft, content), *_suspect_values(draft)]
    # The matcher cannot see the table, and expects a room's own tool, or one for "all", where there may be none.
    assured = clean and draft.agreement is not None and (draft.named >= WHOLE or draft.bulk)
    agreement = min(max(draft.agreement or 0, _ASSURED if assured else -12), 12)
    features += [
        draft.agreement is not None,
        agreement,
        1 / (1 + exp(-agreement)),
        draft.weakest,
        log1p(draft.overruled),
    ]
    features += [min(draft.margin, 7), draft.unplaced]
    features.append(log1p(sum(slot.key in given and not slot.param.required for slot in draft.entry.slots)))
    return Evidence(draft, features, tuple(reading.said([at]) for at in left), tuple(map(reading.said, dropped)))


def _in_company(draft: Draft, content: list[int], foreign: list[int]) -> list[float]:
    """Whose the other words are: its own parameters', the name of a neighbouring tool, its server's, or nobody's."""
    entry, tokens = draft.entry, draft.reading.tokens
    named, counts = entry.company.named, [0] * 6
    for terms in (tokens[at].terms for at in foreign):
        counts[0 if terms & entry.described else 1 if terms & named else 2 if terms & entry.company.spoken else 3] += 1
    spanned = {at for span in draft.reading.spans for at in span.at}
    for at in (at for at in content if tokens[at].stem in named and at not in spanned):
        counts[4] += at in draft.used
        counts[5] += at not in draft.used and tokens[at].stem not in entry.name_terms
    return [log1p(count) for count in counts]


def _glossed(draft: Draft, left: list[int], words: int) -> list[float]:
    """How many of the unexplained words the glossary ties to its name, to the rest of it, or to a neighbour's name."""
    if not left:
        return [0.0] * 6
    entry, counts = draft.entry, [0] * 5
    for terms in (draft.reading.tokens[at].loose for at in left):
        ties = (
            terms & entry.name_terms,
            terms & entry.terms,
            terms & entry.described,
            terms & entry.company.named,
            True,
        )
        counts[next(at for at, tie in enumerate(ties) if tie)] += 1
    return [*map(log1p, counts), sum(counts[3:]) / (words + 0.5)]


def _passed_by(draft: Draft, content: list[int]) -> list[float]:
    """Words beyond the tool's summary that it could have taken: an option, a flag, or a detail of its description."""
    entry, tokens = draft.entry, draft.reading.tokens
    own = entry.name_terms | entry.server_terms | entry.summary_terms
    spare = [tokens[at] for at in content if at not in draft.used and tokens[at].terms.isdisjoint(own)]
    if not spare:
        return [0, 0, 0]
    said, slots = frozenset().union(*(token.loose for token in spare)), draft.open_slots()
    options = (one for slot in slots for one in slot.options[:40] if one.value != slot.param.default)
    return [
        any(not said.isdisjoint(part) for option in options for part in option.parts),
        any(slot.param.types == {"boolean"} and not said.isdisjoint(slot.calling | slot.about - own) for slot in slots),
        log1p(sum(not token.verb and not token.terms.isdisjoint(entry.terms) for token in spare)) * bool(slots),
    ]


def _suspect_values(draft: Draft) -> list[float]:
    """A count that counts nothing; the server's name inside a value; a value that begins with a small word."""
    reading, found = draft.reading, [False] * 3
    for slot in (slot for slot in draft.entry.slots if draft.places.get(slot.key) and not slot.kinds):
        tokens = [reading.tokens[at] for at in draft.places[slot.key]]
        if slot.param.numeric and "count" in slot.roles:
            at, last = draft.places[slot.key][0], draft.places[slot.key][-1]
            before, after = reading.tokens[max(at - 1, 0)], reading.tokens[last + 1 : last + 2]
            found[0] |= len(tokens) == 1 and not any(t.content for t in after) and before.loose.isdisjoint(slot.calling)
        elif slot.param.textual and not slot.param.closed and tokens[0].chunk != tokens[-1].chunk:
            found[1] |= any(map(draft.entry.company.is_brand, tokens))
            found[2] |= tokens[0].function and not is_prose(slot)
    return [*found]


def _left_optional(draft: Draft) -> bool:
    """Whether the sentence names an optional parameter that got no value."""
    said = (
        frozenset().union(*(t.terms for at, t in enumerate(draft.reading.tokens) if at not in draft.used))
        - draft.entry.name_terms
    )
    return any(
        slot.key not in draft.values and not slot.param.required and slot.calling & said for slot in draft.entry.slots
    )


def _is_a_value(draft: Draft, span: Span) -> bool:
    """ "web-02" is one; « ponds-moi » and "hi-fi" are words."""
    wordy = span.kind == "code" and span.value.replace("-", "").isalpha()
    return not wordy and not all(draft.explains(draft.reading.tokens[at]) for at in span.at)


def _is_room(draft: Draft, places: tuple[int, ...]) -> bool:
    """A room that a tool with targets was not given."""
    in_room = all(draft.reading.tokens[at].things & draft.lexicon.rooms for at in places)
    return in_room and any(slot.kinds for slot in draft.entry.slots)
