"""From the matcher's scores to a call's arguments: the likeliest set of values that do not overlap."""

from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deixis.route.bind.draft import Draft
from deixis.route.bind.strings import is_ragged, verbatim, written
from deixis.route.bind.wholes import wholes
from deixis.route.match.head import CUE, OWNER, stretch_scores
from deixis.route.match.layout import Choice, Layout
from deixis.route.match.offers import allowed_stretches, give_choice, give_stretch, hull, is_allowed, is_open
from deixis.route.signals import Matrix, softmax
from deixis.route.text import fold

_BEAM = 12
_PULL = 0.5  # the weight of the tokens' own opinion of whose they are, beside the slots'
_FAINT = 0.01  # a share that is not worth weighing
_UNRIVALLED = 7.0  # in log-odds: the margin of values that no other set competes with
_CUE = 0.25  # the share of a choice's score for which a token counts as its cue


class _Offer(NamedTuple):
    row: int
    share: float
    at: range = range(0)
    choice: Choice | None = None
    cues: tuple[int, ...] = ()


def settle(draft: Draft, ruled: Draft, layout: Layout, points: Matrix, rests: Matrix, spare: Matrix) -> None:
    """`rests` scores, for each slot, that it has no value, and that it has one which no offer can give; `spare`,
    for each token, that it is in no value. A value that surely belongs somewhere draws the likeliest slot to it.
    """
    size = len(layout.slots)
    closed = np.array([not is_open(draft, slot) for slot in layout.slots])
    owners = softmax(np.hstack([spare, points[:size, :, OWNER].T - np.float32(1e4) * closed[None]])).T
    pulls = np.log(owners[1:] + 0.01) - np.log(owners[0] + 0.01)
    stretches, cued = stretch_scores(points[:size]), points[size:, :, CUE]
    totals = np.logaddexp.reduce(cued, axis=1)
    beam: list[tuple[float, tuple[_Offer, ...]]] = [(0.0, ())]
    for row in np.flatnonzero(~closed).tolist():
        offers = _offers(draft, ruled, layout, row, rests[row], stretches[row], cued, totals)
        worth = [log(one.share) + _PULL * _pull(pulls[row], one.at, draft) for one in offers]
        grown = [
            (total + gain, (*taken, offer))
            for total, taken in beam
            for offer, gain in zip(offers, worth, strict=True)
            if not any(one.at.start < offer.at.stop and offer.at.start < one.at.stop for one in taken)
        ]
        beam = sorted(grown, key=lambda state: -state[0])[:_BEAM]
    best = beam[0][1]
    _take(draft, ruled, layout, best)
    draft.guesses += -2 * sum(log(offer.share) for offer in best)
    draft.weakest = min((offer.share for offer in best), default=1.0)
    draft.unplaced = max((1 - share for at, share in enumerate(owners[0].tolist()) if at not in draft.used), default=0)
    close(draft, ruled, beam[0][0] - beam[1][0] if len(beam) > 1 else _UNRIVALLED)


def close(draft: Draft, ruled: Draft, margin: float = _UNRIVALLED) -> None:
    """All that there is to settle when no slot is open."""
    draft.margin = margin
    draft.overruled = sum(draft.values.get(key) != value for key, value in ruled.values.items())


def _offers(
    draft: Draft, ruled: Draft, layout: Layout, row: int, rest: Matrix, stretches: Matrix, cued: Matrix, totals: Matrix
) -> list[_Offer]:
    """No value, then each choice and each stretch that has some chance."""
    slot = layout.slots[row]
    choices = [at for at, one in enumerate(layout.choices) if one.slot == row and is_allowed(one, slot, ruled)]
    chosen, allowed = totals[choices], allowed_stretches(draft, ruled, layout, row)
    if found := wholes(draft, slot):
        allowed, stretches, rest = _pooled(found, allowed, stretches, rest, alone=not slot.param.is_list)
    fine = allowed.ravel().nonzero()[0]
    shares = softmax(np.concatenate([rest, chosen, stretches.ravel()[fine]]))
    offers = [_Offer(row, max(float(shares[0]), 1e-3))]
    for at in (shares[2:] > _FAINT).nonzero()[0].tolist() if shares[0] < 1 - _FAINT else ():
        share = float(shares[2 + at])
        if at < len(choices):
            cues = np.flatnonzero(cued[choices[at]] > chosen[at] + log(_CUE)).tolist()
            offers.append(_Offer(row, share, choice=layout.choices[choices[at]], cues=tuple(cues)))
        else:
            first, last = divmod(int(fine[at - len(choices)]), len(stretches))
            _add(offers, _Offer(row, share, range(first, last + 1)), draft, ruled, layout)
    return offers


def _pooled(
    found: list[range], allowed: NDArray[np.bool_], stretches: Matrix, rest: Matrix, alone: bool
) -> tuple[NDArray[np.bool_], Matrix, Matrix]:
    """A part of a whole counts for the whole, and is no longer `allowed`. When they are `alone` in being possible
    values, so does the score for a value that is not in the sentence's words.
    """
    places, pooled, was = np.arange(len(stretches)), stretches.copy(), allowed
    allowed = was & (not alone)
    for whole in found:
        firsts, lasts = (places < whole.stop, places >= whole.start)
        parts = was & (firsts[:, None] & lasts if alone else (firsts & lasts)[:, None] & firsts & lasts)
        allowed &= ~parts
        pooled[whole.start, whole[-1]] = np.logaddexp.reduce(stretches[parts], initial=-1e4)
    ends = [whole.start for whole in found], [whole[-1] for whole in found]
    allowed[ends] = pooled[ends] > -1e3
    if alone:
        total = np.logaddexp.reduce(pooled[ends])
        pooled[ends] += np.logaddexp(total, rest[1]) - total
    return allowed, pooled, np.array([rest[0], -1e4], np.float32) if alone else rest


def _pull(pulls: Matrix, places: range, draft: Draft) -> float:
    """The tokens of "web-01" count once."""
    tokens = draft.reading.tokens
    return sum(float(pulls[at]) for at in places if at == places.start or tokens[at].chunk != tokens[at - 1].chunk)


def _add(offers: list[_Offer], offer: _Offer, draft: Draft, ruled: Draft, layout: Layout) -> None:
    """Words that spell an option are that option."""
    slot, words = layout.slots[offer.row], verbatim(draft.reading, offer.at)
    for at, other in enumerate(offers):
        if other.choice and fold(str(other.choice.value)) == fold(words):
            offers[at] = other._replace(share=other.share + offer.share, at=offer.at, cues=tuple(offer.at))
            return
    if slot.param.numeric or offer.at == hull(ruled.places.get(slot.key, [])) or written(draft, slot, offer.at):
        offers.append(offer)


def _take(draft: Draft, ruled: Draft, layout: Layout, offers: tuple[_Offer, ...]) -> None:
    for offer in sorted(offers, key=lambda one: (bool(one.choice), layout.slots[one.row].param.is_list)):
        slot = layout.slots[offer.row]
        if offer.choice:
            give_choice(draft, ruled, slot, offer.choice, [at for at in offer.cues if _may_cue(draft, at, offer)])
        elif offer.at:
            give_stretch(draft, ruled, slot, offer.at)
        elif not slot.param.required:
            draft.passed_over = max(draft.passed_over, 1 - offer.share)
        elif slot.key in ruled.missing:
            draft.missing[slot.key] = ruled.missing[slot.key]
    worded = [offer for offer in offers if offer.at and layout.slots[offer.row].param.textual]
    draft.ragged = any(is_ragged(draft, offer.at) for offer in worded)


def _may_cue(draft: Draft, at: int, offer: _Offer) -> bool:
    """A choice does not excuse a name, a literal or a delay that it does not spell: the call would drop it."""
    reading = draft.reading
    places = (*(span.at for span in reading.spans), *(mention.at for mention in reading.mentions))
    places += tuple(reading.cues.get("later", ()))
    return at in offer.at or not any(at in place for place in places)
