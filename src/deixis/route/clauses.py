"""Cutting a sentence that may hold several orders into whole ones."""

from dataclasses import dataclass

from deixis.route.lexicon import Lexicon
from deixis.route.names import WHOLE
from deixis.route.read import Reading

MOST = 8


@dataclass(frozen=True)
class Clause:
    text: str
    at: range  # its own tokens in the sentence
    ordered: bool  # it has a verb, or borrows one
    joined: bool  # "and" or "then" comes before it, rather than a mere pause


def clauses(reading: Reading, lexicon: Lexicon, servers: frozenset[str] = frozenset()) -> list[Clause]:
    """ "Set A and B to 20" gives "Set A to 20" and "Set B to 20". Numbers, names and quotations are never cut."""
    tokens, small = reading.tokens, reading.language.small
    whole = {at for one in reading.quantities for at in one.at} | {at for span in reading.spans for at in span.at}
    whole |= {at for m in reading.mentions if m.quality >= WHOLE for at in range(m.at[0], m.at[-1])}
    whole |= {place[-1] for place in reading.cues.get("pair", ())}
    also = {at for place in reading.cues.get("also", ()) for at in place}
    first = {place[-1] for place in reading.cues.get("before", ()) if place.start}  # "…, but stop B first"
    pauses = {at for place in reading.cues.get("pause", ()) for at in place}
    aside = {at for place in reading.cues.get("aside", ()) for at in place}
    opening = {at for place in reading.cues.get("before", ()) if not place.start for at in place[:-1]}
    pieces: list[tuple[range, bool]] = []
    start, joined = 0, False
    for at in range(len(tokens) + 1):
        joins = reading.word(at) in small["conjunction"] or at in also
        if at == len(tokens) or (
            at not in whole and (joins or at in pauses or (tokens[at].kind == "mark" and tokens[at].text in ",;."))
        ):
            if any((tokens[one].content or tokens[one].actions) and one not in aside for one in range(start, at)):
                pieces.append((range(start, at), joined))
                joined = False
            start, joined = at + 1, joined or joins
    if len(pieces) < 2:
        return []
    listing = any(joined for _, joined in pieces)
    targets = targets_of(reading, lexicon, servers)
    found, numbers = [], reading.quantities
    polite = "polite" in reading.cues and "question" not in reading.cues and tokens[-1].text == "?"
    courteous = len(tokens) - 1 if polite else None  # the mark of "could you…?" makes no question of the last order
    percent = any(one.unit == "percent" and not one.vague for one in numbers)
    for number, (piece, joined) in enumerate(pieces):
        last = tokens[piece[-1]]  # "hall off, porch on"
        terse = bool(targets.intersection(piece) and last.function and last.actions & {"turn_on", "turn_off"})
        start = next((at for at in piece if at not in aside | opening), piece.start)
        own = range(start, piece.stop - (piece[-1] in first and len(piece) > 2) - (piece[-1] == courteous))
        text, ordered = reading.said(own), terse or _has_verb(reading, piece)
        if listing and targets.intersection(piece):
            earlier = (other for other, _ in reversed(pieces[:number]) if _head(reading, other, targets))
            head, whole_order = None if _acts(reading, piece, targets) else next(earlier, None), ""
            if head:
                whole_order = _in_another_room(reading, head, piece, lexicon)
                text, ordered = whole_order or f"{_head(reading, head, targets)} {text}", True
            if not _tail(reading, piece, targets):
                for other, _ in pieces[number + 1 :]:
                    if _has_verb(reading, other):
                        break
                    if tail := _tail(reading, other, targets):
                        text = f"{text} {tail}"
                        break
            if head and not whole_order and text.endswith(reading.said(own)) and not _tail(reading, piece, targets):
                text = f"{text} {_state(reading, head, targets)}".rstrip()
        alike = all(tokens[at].things & lexicon.groups["devices"] <= {"light"} for at in piece)
        if (
            percent
            and alike
            and not _has_verb(reading, piece)
            and any(q.at[-1] == piece[-1] and not q.unit for q in numbers)
        ):
            text += " %"  # "the hall to 30% and the porch to 60"
        found.append(Clause(text, piece, ordered, joined))
    return found


def targets_of(reading: Reading, lexicon: Lexicon, servers: frozenset[str]) -> set[int]:
    """The places of what an order may be aimed at."""
    things = lexicon.groups["devices"] | lexicon.rooms
    targets = {at for mention in reading.mentions for at in mention.at}
    targets |= {at for at, t in enumerate(reading.tokens) if (t.things & things or t.stem in servers) and not t.verb}
    return targets | {at for span in reading.spans if span.kind != "quote" for at in span.at}


def _has_verb(reading: Reading, piece: range) -> bool:
    """The "standby" of "…on standby" is a state, and the "blink" of "make A and B blink" is for both."""
    small = reading.language.small
    state = reading.word(piece[-1] - 1) in small["preposition"] - small["to"]
    state = state or (piece.start > 0 and reading.word(0) in small["causing"])
    return any(reading.tokens[at].verb for at in piece[: -1 if state and len(piece) > 2 else None])


def _acts(reading: Reading, piece: range, targets: set[int]) -> bool:
    """Whether a piece says what to do before it says to what."""
    first = min(targets.intersection(piece))
    return _has_verb(reading, piece) or any(reading.tokens[at].actions for at in range(piece.start, first))


def _in_another_room(reading: Reading, earlier: range, piece: range, lexicon: Lexicon) -> str:
    """« Éteins le spot du garage et celui de la cave » is about another spotlight, and not the whole cellar."""
    tokens, small = reading.tokens, reading.language.small
    start = piece.start + (tokens[piece.start].text in small["stand_in"])
    rooms = [at for at in earlier if tokens[at].things & lexicon.rooms and not tokens[at].follows]
    if not rooms or reading.word(start) not in small["link"] & small["preposition"]:
        return ""
    at = rooms[-1]
    while at > earlier.start and tokens[at - 1].text in small["link"]:
        at -= 1
    return (
        f"{reading.said(range(earlier.start, at))} {reading.said(range(start, piece.stop))}" if at < rooms[-1] else ""
    )


def _head(reading: Reading, piece: range, targets: set[int]) -> str:
    """What a piece says up to its last target."""
    tokens, own = reading.tokens, targets.intersection(piece)
    if not own:
        return ""
    at = max(own)
    while at > piece.start and (at - 1 in own or tokens[at - 1].text in reading.language.small["link"]):
        at -= 1
    return reading.said(range(piece.start, at)) if any(t.content or t.actions for t in tokens[piece.start : at]) else ""


def _state(reading: Reading, piece: range, targets: set[int]) -> str:
    """The "off" of "turn A off, and B too", without which B would only be turned."""
    rest = _after_targets(piece, targets)
    return reading.said(rest) if any(reading.tokens[at].actions for at in rest) else ""


def _after_targets(piece: range, targets: set[int]) -> range:
    own = targets.intersection(piece)
    return range(max(own) + 1, piece.stop) if own else range(0)


def _tail(reading: Reading, piece: range, targets: set[int]) -> str:
    """The value or the direction that follows a piece's last target."""
    rest = _after_targets(piece, targets)
    counted = {at for quantity in reading.quantities for at in quantity.at}
    return (
        reading.said(rest)
        if any(reading.tokens[at].content or reading.tokens[at].actions or at in counted for at in rest)
        else ""
    )
