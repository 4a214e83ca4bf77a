"""A speaker who corrects themselves: "dim the hall, no, the porch" asks for the porch alone."""

from collections.abc import Callable
from itertools import groupby

from deixis.route import followup
from deixis.route.clauses import targets_of
from deixis.route.decide import Decider
from deixis.route.decision import Abstain, AskWhich, Context, Decision, Propose, Reason
from deixis.route.index import Index
from deixis.route.read import Reading


def repaired(
    decider: Decider, reading: Reading, context: Context, decide: Callable[[Reading], Decision]
) -> Decision | None:
    """None when nothing is taken back. What is taken back never runs, even if what replaces it is unclear."""
    places = [*reading.cues.get("retraction", ()), *reading.cues.get("repair", ())]
    places = [place for place in places if any(token.content for token in reading.tokens[: place.start])]
    if not places:
        return None
    whole, place, index = decider.decide(reading, context), places[0], decider.index
    if whole.best and whole.best.evidence.draft.prose.issuperset((place.start - 1, place[-1])):
        return None  # it is part of a message
    ranking, code = whole.decision.ranking, reading.language.code
    if "retraction" in reading.cues:
        said = reading.said(place).strip(" ,.")
        return Abstain(text=reading.text, language=code, stage="guard", reason=Reason.NEGATION, detail=said)
    first, second = (
        index.reader.read(reading.said(part), language=reading.language)
        for part in (range(place.start), range(place.stop, len(reading.tokens)))
    )
    if len(places) == 1 and (text := _meant(first, second, index)):
        decision = decide(index.reader.read(text, language=reading.language))
        if not isinstance(decision, Propose) or _replaces(decision, decider.decide(first, context).decision):
            return decision
        ranking = decision.steps
    elif not ranking or isinstance(whole.decision, Abstain):
        return whole.decision
    return AskWhich(text=reading.text, language=code, ranking=ranking, candidates=ranking[:1])


def _replaces(decision: Propose, taken_back: Decision) -> bool:
    calls = [one.call for one in taken_back.ranking[:1]]
    return not any(step.unexplained or step.call in calls for step in decision.steps)


def _meant(first: Reading, second: Reading, index: Index) -> str:
    small = first.language.small
    level = second.word(0) in small["to"] and any(one.at.start == 1 for one in second.quantities)
    if second.word(0) in small["conjunction"] | small["stating"] - small["pronoun"] and not level:
        return ""  # it adds or explains
    if first.has("conjunction") and second.verbs:
        return ""  # which of its orders is taken back?
    if second.verbs:
        named = _runs(first, index).get("target", [])
        if followup.names_its_object(second, index) or len(named) != 1:
            return second.text
        return followup.with_subject(second, first.said(named[0]))
    if len(given := _runs(second, index)) != 1:
        return ""
    ((sort, new),) = given.items()
    if len(new) != 1 or len(old := _runs(first, index).get(sort, [])) != 1:
        return ""
    start, last = old[0].start, old[0][-1]
    if sort == "number" and first.quantities[0].unit and not second.quantities[0].unit:
        if len(old[0]) != 2:
            return ""
        last = start  # "5 minutes, no, 10"
    return first.text[: first.tokens[start].start] + second.said(new[0]) + first.text[first.tokens[last].end :]


def _runs(reading: Reading, index: Index) -> dict[str, list[range]]:
    """The stretches that a correction may replace, by their sort."""
    lexicon, tokens = index.reader.lexicon, reading.tokens
    sorts = {at: "word" for at, token in enumerate(tokens) if token.content and not token.verb}
    sorts |= {at: "colour" for at in sorts if not tokens[at].things.isdisjoint(lexicon.tints)}
    sorts |= dict.fromkeys(targets_of(reading, lexicon, index.brands), "target")
    sorts |= {at: "number" for quantity in reading.quantities for at in quantity.at}
    unlinked = [
        at for at, token in enumerate(tokens) if at in sorts or token.text not in reading.language.small["link"]
    ]
    runs: dict[str, list[range]] = {}
    for sort, group in groupby(unlinked, key=sorts.get):
        if sort and (places := list(group)):
            runs.setdefault(sort, []).append(range(places[0], places[-1] + 1))
    return runs
