"""Replies to the assistant's own questions: yes or no, which one, and a missing value."""

from dataclasses import replace

from deixis.route.bind import by_rules, require_values
from deixis.route.bind.draft import Draft
from deixis.route.bind.strings import give_words
from deixis.route.bind.targets import bind_targets, require_targets
from deixis.route.decide import settled
from deixis.route.decision import Abstain, AskArgument, AskWhich, Candidate, Context, Decision, Reason
from deixis.route.entries import Entry
from deixis.route.index import Index
from deixis.route.lexicon import Lexicon
from deixis.route.read import Reading
from deixis.route.slots import REWRITTEN, Slot, with_actions
from deixis.route.text import fold, words


def consent(text: str, lexicon: Lexicon) -> bool | None:
    """True only for a plain yes. Any negation or reservation is a no."""
    said = words(text)
    for small in (language.small for language in lexicon.languages.values()):
        agrees = small["yes"].intersection(said) - (small["yes_padding"] if len(said) > 1 else set())
        if (agrees or "_".join(said) in small["yes_phrases"]) and set(said) <= small["yes"] | small["yes_padding"]:
            return "?" not in text
    refusing = frozenset().union(*(language.small["no"] for language in lexicon.languages.values()))
    hedged = any(language.small["yes"].intersection(said[:1]) for language in lexicon.languages.values())
    tokens = lexicon.analyse(text)
    if tokens and tokens[0].verb and any(token.content and token.text not in refusing for token in tokens[1:]):
        return None  # « annule la sauvegarde » is an order
    return False if not said or hedged or refusing.intersection(said) else None


def _position(reading: Reading, size: int) -> int | None:
    """ "The second", "2", "the last one"."""
    said = [token.text for token in reading.tokens if token.content or token.text in reading.language.small["last"]]
    if len(said) != 1:
        return None
    if said[0] in reading.language.small["last"]:
        return size - 1
    ranks = [n for n, forms in enumerate(reading.language.ordinals) if said[0] in forms]
    ranks += [int(quantity.value) - 1 for quantity in reading.quantities]
    return ranks[0] if ranks and 0 <= ranks[0] < size else None


def _hedges(reading: Reading) -> bool:
    return bool(reading.cues.keys() & {"negation", "later", "question", "exception"}) or reading.has("without")


def which(question: AskWhich, reading: Reading, index: Index, context: Context) -> Decision | None:
    if _hedges(reading):
        return None
    candidates = question.candidates
    at = (
        0
        if len(candidates) == 1 and consent(reading.text, index.reader.lexicon)
        else _position(reading, len(candidates))
    )
    if at is None:
        said = [token for token in reading.tokens if token.content or token.actions]
        fits = []
        for candidate in candidates:
            entry = index.entry_of(candidate.tool, candidate.args)
            named = index.reader.lexicon.analyse(" ".join(origin.words for origin in candidate.origins.values()))
            own = entry.name_terms | entry.server_terms | {f"!{action}" for action in entry.actions}
            own = own.union(*(token.terms for token in named))
            hits = [
                2 * bool(with_actions(t) & own) + bool(t.terms & entry.name_terms) or bool(t.terms & entry.terms)
                for t in said
            ]
            fits.append(sum(hits) if all(hits) else 0)
        if not max(fits) or fits.count(max(fits)) > 1:
            return None
        at = fits.index(max(fits))
    chosen = candidates[at]
    asked = index.reader.read(question.text, question.language)
    draft = index.bind(Draft(index.entry_of(chosen.tool, chosen.args), asked, index.reader.lexicon, context))
    if draft.args != chosen.args:  # it leaned on the conversation
        draft = _resumed(chosen, index, asked, context)
    return settled(chosen, draft, text=question.text, language=question.language, ranking=question.ranking)


def _resumed(candidate: Candidate, index: Index, reading: Reading, context: Context) -> Draft:
    entry = index.entry_of(candidate.tool, candidate.args)
    values = dict(candidate.args)
    for parent in {slot.param.parent for slot in entry.slots} & values.keys():
        holder = values.pop(parent)
        values |= {
            f"{parent}.{name}": value for name, value in (holder[0] if isinstance(holder, list) else holder).items()
        }
    missing = {slot.key: _choices(slot) for slot in entry.slots if slot.key in candidate.missing}
    return Draft(entry, reading, index.reader.lexicon, context, values, dict(candidate.origins), missing=missing)


def _choices(slot: Slot) -> tuple[str, ...]:
    names = tuple(item.names[0] for kind in slot.kinds for item in kind.items[:200])
    return names or tuple(slot.param.label(option.value) for option in slot.options)


def fill(entry: Entry, slot: Slot, reading: Reading, index: Index, context: Context) -> Draft:
    """Bind words that are known to be the value of one slot."""
    siblings = [s for s in entry.slots if s.words[-1:] in (("red",), ("green",), ("blue",)) and s is not slot]
    alone = replace(
        entry, slots=(replace(slot, param=replace(slot.param, required=True)), *siblings), name_terms=frozenset()
    )
    draft = Draft(alone, reading, index.reader.lexicon, context)
    free = (
        slot.param.textual
        and not slot.kinds
        and not slot.param.closed
        and not slot.roles & {"zone", "url", "clock", "color"}
    )
    if slot.param.types == {"boolean"} and (agreed := consent(reading.text, draft.lexicon)) is not None:
        draft.give(slot, agreed, range(len(reading.tokens)))
    elif free and not (slot.options or slot.param.is_list or slot.roles & REWRITTEN) and reading.tokens:
        quoted = len(reading.tokens) == 1 and reading.tokens[0].kind == "quote"
        draft.give(slot, reading.tokens[0].text if quoted else reading.text.strip(), range(len(reading.tokens)))
    else:
        bind_targets(draft)
        by_rules(draft)
        if free and slot.key not in draft.values and reading.tokens and not reading.verbs:
            give_words(draft, slot, range(len(reading.tokens)))
        require_targets(draft)
        require_values(draft)
    return draft


def value(question: AskArgument, reading: Reading, index: Index, context: Context) -> Decision | None:
    draft = _resumed(question.candidate, index, reading, context)
    slot = next(slot for slot in draft.entry.slots if slot.key == question.parameter)
    is_prose = bool(slot.roles & {"text", "command"}) and not slot.kinds
    naming = {at for mention in reading.mentions for at in mention.at}
    ordered = any(
        t.verb and at not in naming and not t.actions & {"set", "select", *draft.entry.actions}
        for at, t in enumerate(reading.tokens)
    )
    exact = fold(reading.text.strip()) in map(fold, question.choices)
    if not is_prose and not exact and (ordered or _hedges(reading)):
        return None
    filled = fill(draft.entry, slot, reading, index, context)
    if slot.key not in filled.values:  # "the second", or a word that only one of the choices has
        near = [
            c
            for c in question.choices
            if filled.missing.get(slot.key) != _choices(slot) and c in filled.missing.get(slot.key, ())
        ]
        at = _position(reading, len(question.choices))
        if chosen := question.choices[at] if at is not None else near[0] if len(near) == 1 else "":
            filled = fill(draft.entry, slot, index.reader.read(chosen, language=reading.language), index, context)
    common = {"text": question.text, "language": question.language}
    if filled.out_of_range:
        return Abstain(
            text=question.text,
            language=question.language,
            stage="guard",
            reason=Reason.OUT_OF_RANGE,
            detail=filled.out_of_range,
        )
    if slot.key not in filled.values:
        return replace(question, unknown=filled.stranger) if filled.stranger else None
    draft.values |= filled.values
    draft.missing = {key: choices for key, choices in draft.missing.items() if key not in filled.values}
    draft.repeats, draft.bulk = filled.repeats, filled.bulk
    candidate = replace(
        question.candidate, args=draft.args, missing=tuple(draft.missing), origins=draft.origins | filled.origins,
        risk=max(index.risk(draft.entry, draft.args), question.candidate.risk),
    )  # fmt: skip
    return settled(candidate, draft, **common, ranking=question.ranking)
