"""The owner's own sentence templates, which always win."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from deixis.errors import DeixisError
from deixis.route.answers import fill
from deixis.route.bind import require_values
from deixis.route.bind.draft import Draft
from deixis.route.decide import settled
from deixis.route.decision import Abstain, Candidate, Context, Decision, Origin, Reason
from deixis.route.index import Index
from deixis.route.read import Reading
from deixis.route.text import words
from deixis.route.tokens import Token
from deixis.table.model import Rule

_MOST_SLOTS = 4
_LONGEST = 60  # words of a sentence that a rule can take
_SIGNS = {"[": "(?:", "]": ")?", "(": "(?:", ")": ")", "|": "|"}


def compile_template(template: str) -> re.Pattern[str]:
    """A pattern over a sentence's folded words, each followed by a space."""
    pieces, nesting = [], re.sub(r"[^\[\]()]", "", template)
    while (inner := nesting.replace("()", "").replace("[]", "")) != nesting:
        nesting = inner
    if nesting:
        raise DeixisError(f"rule {template!r}: its brackets do not match")
    for piece in re.findall(r"\{\w+\}|[\[\]()|{}]|[^\[\]()|{}]+", template):
        if piece in "{}":
            raise DeixisError(f"rule {template!r}: a brace must enclose a parameter's name")
        is_slot = piece[0] == "{"
        pieces.append(
            _SIGNS.get(piece)
            or (rf"(?P<{piece[1:-1]}>(?:\S+ )+?)" if is_slot else "".join(f"{w} " for w in words(piece)))
        )
    try:
        pattern = re.compile("".join(pieces))
    except (re.error, RecursionError) as error:
        raise DeixisError(f"rule {template!r}: a parameter is repeated or misnamed") from error
    if len(pattern.groupindex) > _MOST_SLOTS:
        raise DeixisError(f"rule {template!r}: a template takes at most {_MOST_SLOTS} parameters")
    return pattern


class Rules:
    def __init__(self, rules: Sequence[Rule], index: Index) -> None:
        """A rule for a tool that the table lacks is idle: its server may be away."""
        self._rules = [(rule, compile_template(template)) for rule in rules for template in rule.say]
        self._rules = [(rule, pattern) for rule, pattern in self._rules if rule.tool in index.columns]
        for rule, pattern in self._rules:
            known = [slot.key for slot in index.entry_of(rule.tool, rule.args).slots]
            if strays := sorted(pattern.groupindex.keys() - set(known)):
                raise DeixisError(
                    f"rule for {rule.tool}: no parameter {strays[0]}; it takes {', '.join(known) or 'none'}"
                )

    def decide(self, reading: Reading, index: Index, context: Context) -> Decision | None:
        if not self._rules:
            return None
        tokens = [token for token in reading.tokens if token.kind != "mark"]
        if len(tokens) > _LONGEST:
            return None
        line = "".join(f"{token.text if token.kind in ('word', 'digits') else '#'} " for token in tokens)
        for rule, pattern in self._rules:
            if match := pattern.fullmatch(line):
                places = {
                    n: [line.count(" ", 0, edge) for edge in match.span(n)] for n in pattern.groupindex if match[n]
                }
                for cut in _cuts(places):
                    said = {name: _words(reading, tokens, first, after) for name, (first, after) in cut.items()}
                    if decision := _apply(rule, said, reading, index, context):
                        return decision
        return None


def _cuts(places: dict[str, list[int]]) -> Iterator[dict[str, list[int]]]:
    """The match, then each other place where two neighbouring slots could part."""
    yield places
    for one, other in pairwise(places):
        (start, middle), (joint, end) = places[one], places[other]
        for at in range(middle + 1, end) if middle == joint else ():
            yield places | {one: [start, at], other: [at, end]}


def _words(reading: Reading, tokens: list[Token], first: int, after: int) -> str:
    start, end = tokens[first].start, tokens[after].start if after < len(tokens) else len(reading.text)
    negative = tokens[first].kind == "digits" and reading.text[start - 1 : start] == "-"
    return reading.text[start - negative : end].strip(" ,.!?")


def _apply(rule: Rule, said: dict[str, str], reading: Reading, index: Index, context: Context) -> Decision | None:
    """None when the words in a slot's place are not a value for it, and only that."""
    entry = index.entry_of(rule.tool, rule.args)
    draft = Draft(entry, reading, index.reader.lexicon, context, entry.tool.fixed | rule.args)
    draft.origins = dict.fromkeys(entry.tool.fixed, Origin("fixed")) | dict.fromkeys(rule.args, Origin("rule"))
    for slot in (slot for slot in entry.slots if slot.key in said):
        filled = fill(entry, slot, index.reader.read(said[slot.key], language=reading.language), index, context)
        if filled.out_of_range:
            return Abstain(
                text=reading.text,
                language=reading.language.code,
                stage="rule",
                reason=Reason.OUT_OF_RANGE,
                detail=filled.out_of_range,
            )
        left = [
            t
            for at, t in enumerate(filled.reading.tokens)
            if t.content and at not in filled.used and not filled.explains(t)
        ]
        if slot.key not in filled.values or left or filled.repeats:
            return None
        draft.values |= filled.values
        draft.origins |= filled.origins
    require_values(draft)
    candidate = Candidate(
        rule.tool, draft.args, 1.0, index.risk(entry, draft.args), tuple(draft.missing), draft.origins
    )
    return settled(
        candidate, draft, text=reading.text, language=reading.language.code, ranking=(candidate,), stage="rule"
    )
