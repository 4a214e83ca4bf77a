"""One order, from its reading to a decision."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from deixis.route import doubts, guards
from deixis.route.bind.draft import Draft
from deixis.route.decision import Abstain, AskArgument, AskWhich, Candidate, Context, Decision, Propose, Reason
from deixis.route.evidence import Evidence
from deixis.route.index import Index, outline
from deixis.route.rank import Ranked, Ranker, Ranking
from deixis.route.read import Reading
from deixis.route.relief import needs_relief
from deixis.route.signals import Matrix, Query
from deixis.route.slots import Slot
from deixis.table.model import Risk

_TWINS = 0.9  # the cosine of two tools' descriptions
_SOME_SIZE = 40  # entries; on smaller tables, "no tool" is left to the encoder


@dataclass(frozen=True)
class Thresholds:
    call: tuple[float, ...] = (0.84, 0.84, 0.85, 0.86)  # the sureness that a call needs, by its risk
    wariness: float = 0.3  # the share of the doubt that is not allowed on a foreign server, with no examples
    least: float = 0.4  # and the probability; two tools that do the same share theirs
    leeway: float = 1.14  # a call with no free text may be this much more doubtful
    plain_leeway: float = 1.8  # and one with none to fill, whose words are all explained
    clear: float = 0.55  # the probability at which a tool is taken as meant, and only its arguments asked for
    offer: float = 0.05  # below this, a tool is not worth a question
    early: float = 0.87  # the sureness at which a ranker spares the costlier ones
    early_tool: float = 0.93  # or the probability, when the call is incomplete or refused
    early_plain: tuple[float, float] = (0.82, 0.85)  # both, with no free text to fill and every word explained
    early_refused: float = 0.7  # the probability, when the sentence forbids the call, puts it off or only tells of it
    early_none: float = 0.94  # that of "no tool", on a table of some size with no examples

    def with_caution(self, caution: float) -> "Thresholds":
        """From -1, the boldest, to 1, which always asks."""
        return replace(self, call=tuple(at + caution * (1.0001 - at if caution > 0 else at) for at in self.call))


@dataclass(frozen=True)
class Outcome:
    decision: Decision
    best: Ranked | None = None

    @property
    def probability(self) -> float:
        return self.best.probability if self.best else 0.0


class _Work:
    """What is known of one reading, which a sentence of several clauses has decided more than once."""

    def __init__(self, index: Index, reading: Reading, context: Context) -> None:
        self.index, self.context, self._query = index, context, Query(reading)
        self._binder = index
        self._scored: dict[str, Matrix] = {}
        self._bound: dict[tuple[int, bool], Evidence] = {}
        self._ranked: dict[tuple[Ranker, tuple[int, ...]], Ranking] = {}

    def _evidence(self, costly: bool, columns: dict[int, bool]) -> list[Evidence]:
        index, reading = self._binder, self._query.reading
        wanted = [(column, costly and index.is_worth_matching(near)) for column, near in columns.items()]
        new = [one for one in wanted if one not in self._bound]
        index.compare((index.entries[at] for at, matched in new if matched), reading, self.context)
        self._bound |= {(at, matched): index.evidence(at, reading, self.context, matched) for at, matched in new}
        return [self._bound[one] for one in wanted]

    def rank(self, ranker: Ranker, among: tuple[int, ...]) -> Ranking:
        if (ranker, among) not in self._ranked:
            evidence = partial(self._evidence, ranker.costly)
            self._ranked[ranker, among] = ranker.rank(self._query, self._scored, evidence, self.index.likeness, among)
        return self._ranked[ranker, among]

    def prepare(self, cheap: Ranking) -> None:
        """Start the encoder that suits the likeliest tools, and get ready to bind them."""
        index, floor = self.index, 0.05 * cheap.candidates[0].probability
        entries, shares = zip(*((one.evidence.draft.entry, one.probability) for one in cheap.candidates), strict=True)
        # Examples were read by the usual encoder, and are best compared with its vectors.
        if index.relief and not any(entry.tool.id in index.habits for entry in entries):
            familiarity = index.relief.familiarity[list(map(index.column, entries))] @ shares / (sum(shares) or 1)
            if needs_relief(float(familiarity), index.slim):
                self._binder, self._query.stand_ins = index.relieved, index.relief.stand_ins
        likeliest = (entry for entry, share in zip(entries[:2], shares, strict=False) if share >= floor)
        self._binder.prepare(likeliest, self._query.reading, self.context)


@dataclass(frozen=True)
class Decider:
    index: Index
    rankers: Sequence[Ranker]  # cheapest first
    thresholds: Thresholds
    of_clauses: bool = False  # what it is given was cut from a sentence of several orders

    def decide(self, reading: Reading, context: Context, explain: bool = False) -> Outcome:
        if not self.index.entries or not any(token.kind != "mark" for token in reading.tokens):
            return Outcome(Abstain(text=reading.text, language=reading.language.code, reason=_idle(reading)))
        work = reading.notes.get("work")
        if not work or work.index is not self.index or work.context != context:
            work = reading.notes["work"] = _Work(self.index, reading, context)
        taught: Sequence[int] = (
            self.index.columns.get(self.index.taught.get(outline(reading), ""), ()) if self.index.examples else ()
        )
        taught = taught or self._claimed(reading, context)
        if self.index.slim and self.rankers[-1].costly and not taught:
            self.index.expect(reading)  # on another core, in case the cheap signals do not settle it
        for ranker in self.rankers:
            ranking = work.rank(ranker, tuple(taught))
            if taught:
                ranking = Ranking([replace(ranking.candidates[0], probability=1.0)], 0.0, 1.0)
            if ranker is self.rankers[-1] or self._is_settled(ranking):
                break
            work.prepare(ranking)
        if not taught and (columns := self._better_fits(ranking)):
            ranking = work.rank(ranker, tuple(columns))
        shortlist = tuple(
            replace(self.candidate(one.evidence, one.probability), signals=ranker.shares(one)) if explain
            else self.candidate(one.evidence, one.probability)
            for one in ranking.candidates
        )  # fmt: skip
        return Outcome(self._conclude(reading, ranking, shortlist), ranking.candidates[0])

    @property
    def hasty(self) -> "Decider":
        """With its cheapest ranker alone."""
        return replace(self, rankers=self.rankers[:1])

    def _is_settled(self, ranking: Ranking) -> bool:
        """Whether a costlier ranker has nothing to add: the call is sure, or its tool is and it cannot run, or no tool
        is asked for.
        """
        best = ranking.candidates[0]
        draft, limits = best.evidence.draft, self.thresholds
        if ranking.none > limits.early_none and len(self.index.entries) >= _SOME_SIZE and not self.index.examples:
            return True
        if _needs_the_matcher(best.evidence):
            return False
        # Examples explain almost any word, so with them a sentence is never plain.
        plain = not (_worded(draft) or best.evidence.unexplained or draft.entry.tool.id in self.index.habits)
        sure, likely = limits.early_plain if plain else (limits.early, limits.early_tool)
        if ranking.sureness >= self._raised(sure, draft):
            return True
        refused = self.refusal(draft, self.index.risk(draft.entry, draft.args))
        if refused and refused[0] != Reason.OUT_OF_RANGE and best.probability >= limits.early_refused:
            return True
        return best.probability >= likely and bool(draft.missing or refused)

    def _better_fits(self, ranking: Ranking) -> list[int]:
        drafts = [one.evidence.draft for one in ranking.candidates]
        doubtful = "question" in drafts[0].reading.cues or ranking.candidates[0].evidence.dropped
        if not doubtful and not any(draft.bulk for draft in drafts[1:]):
            return []
        risks = [self.index.risk(draft.entry, draft.args) for draft in drafts]
        habits = self.index.habits.get(drafts[0].entry.tool.id, frozenset())
        chosen = guards.better_fits([one.evidence for one in ranking.candidates], risks, habits)
        return [self.index.column(drafts[at].entry) for at in chosen]

    def _claimed(self, reading: Reading, context: Context) -> Sequence[int]:
        """The entry that one profile, and only one, is sure of."""
        index = self.index
        claims = [claim for profile in index.profiles.values() if (claim := profile.claim(reading, context))]
        if len(claims) != 1:
            return ()
        return [column for column in index.columns[claims[0][0]] if index.entries[column].preset == claims[0][1]]

    def candidate(self, evidence: Evidence, probability: float) -> Candidate:
        draft = evidence.draft
        args = draft.args
        return Candidate(
            draft.entry.tool.id, args, round(probability, 4), self.index.risk(draft.entry, args), tuple(draft.missing),
            draft.origins, {}, tuple(dict.fromkeys([*evidence.dropped, *evidence.unexplained])),
        )  # fmt: skip

    def refusal(self, draft: Draft, risk: Risk) -> tuple[Reason, str] | None:
        return guards.refusal(draft, risk, self.index.habits.get(draft.entry.tool.id, frozenset()))

    def doubt(self, evidence: Evidence, risk: Risk) -> bool:
        habits = self.index.habits.get(evidence.draft.entry.tool.id, frozenset())
        claimed = bool(self._claimed(evidence.draft.reading, evidence.draft.context))
        return doubts.doubt(evidence, risk, habits, self.index.entries, self.of_clauses, claimed)

    def _raised(self, sureness: float, draft: Draft) -> float:
        """Sureness runs high on servers that are unlike any that the networks learnt from."""
        tool = draft.entry.tool
        foreign = tool.server in self.index.foreign and tool.id not in self.index.habits
        return sureness + foreign * self.thresholds.wariness * max(1 - sureness, 0)

    def _needed(self, best: Candidate, evidence: Evidence) -> float:
        """Sureness runs low for a likely tool whose values are all the inventory's, options or numbers."""
        draft = evidence.draft
        needed = self._raised(self.thresholds.call[best.risk], draft)
        closed = not any(slot.key in draft.values for slot in _worded(draft))
        full = not any(slot.param.textual and not slot.param.closed for slot in draft.open_slots())
        plain = closed and full and not evidence.unexplained and draft.entry.tool.id not in self.index.habits
        leeway = self.thresholds.plain_leeway if plain else self.thresholds.leeway * closed * (best.probability >= 0.85)
        return needed - leeway * max(1 - needed, 0)

    def _has_a_twin(self, ranking: Ranking, shortlist: tuple[Candidate, ...]) -> bool:
        """Whether the only doubt is between two tools that read the same thing, such as one and its older name."""
        if len(shortlist) < 2 or shortlist[0].unexplained:
            return False
        (best, other), (one, two) = shortlist[:2], (ranked.evidence for ranked in ranking.candidates[:2])
        return (
            best.risk == other.risk == Risk.READ
            and bool(best.args)
            and best.args == other.args
            and best.probability + other.probability > 0.9
            and ranking.sureness >= 2 * self.thresholds.call[Risk.READ] - 1
            and self.index.likeness(one, two) > _TWINS
        )

    def _conclude(self, reading: Reading, ranking: Ranking, shortlist: tuple[Candidate, ...]) -> Decision:
        common: dict[str, Any] = {"text": reading.text, "language": reading.language.code, "ranking": shortlist}
        best, evidence, limits = shortlist[0], ranking.candidates[0].evidence, self.thresholds
        draft = evidence.draft
        # A refused order, or one with no target, rightly makes "no tool" likely: its tool need only lead the others.
        leads = best.probability > 0.7 * (1 - ranking.none)
        chatter = best.risk != Risk.READ and bool(evidence.unexplained) and not reading.cues
        likely = best.probability >= limits.offer * (1 + chatter)
        untargeted = leads and _lacks_only_a_target(evidence)
        beyond = bool(draft.out_of_range) and not evidence.unexplained
        refused = self.refusal(draft, best.risk) if likely or leads or beyond else None
        if refused and (likely or refused[0] != Reason.OUT_OF_RANGE or not evidence.unexplained):
            return Abstain(**common, stage="guard", reason=refused[0], detail=refused[1])
        if not likely and not untargeted:
            return Abstain(**common, reason=_idle(reading))
        if draft.missing:
            clear = best.probability >= limits.clear or untargeted
        else:
            clear = best.probability >= limits.least and ranking.sureness >= self._needed(best, evidence)
            clear = clear or self._has_a_twin(ranking, shortlist)
            clear = clear or (
                draft.bulk and leads and not evidence.unexplained
            )  # it is confirmed, with its scope, in any case
        if clear and not _is_torn(ranking) and not self.doubt(evidence, best.risk):
            return settled(best, draft, **common)
        rivals = [
            one
            for one, ranked in zip(shortlist[1:4], ranking.candidates[1:], strict=False)
            if one.probability >= 0.15 * best.probability and not self.refusal(ranked.evidence.draft, one.risk)
        ]
        remote = best.probability < 0.3 and bool(evidence.unexplained) and _idle(reading) == Reason.QUESTION
        if remote and "howto" in reading.cues:
            return Abstain(**common, reason=Reason.QUESTION)
        return AskWhich(**common, candidates=(best, *rivals), for_notes=remote)


def _is_torn(ranking: Ranking) -> bool:
    """Whether the runner-up does the opposite, and is nearly as likely."""
    best, *others = ranking.candidates
    draft = best.evidence.draft
    opposite = draft.lexicon.opposite(draft.entry.actions)
    close = (one.evidence.draft for one in others if one.probability > 0.4 * best.probability)
    return not draft.missing and any(one.entry.actions & opposite for one in close)


def _worded(draft: Draft) -> list[Slot]:
    return [slot for slot in draft.entry.slots if slot.param.textual and not (slot.kinds or slot.param.closed)]


def _needs_the_matcher(evidence: Evidence) -> bool:
    """Whether the rules may have missed a value: an option is lacking, or an argument that takes any words is open and
    words are left.
    """
    draft = evidence.draft
    left = bool(evidence.unexplained or evidence.dropped)
    if any(slot.key in draft.missing and slot.options and not slot.kinds for slot in draft.entry.slots):
        return True
    lacking = (slot for slot in _worded(draft) if slot.key not in draft.values)
    return any(slot.key in draft.missing or left or _is_announced(draft, slot) for slot in lacking)


def _is_announced(draft: Draft, slot: Slot) -> bool:
    """ "The snapshot nightly" gives a name, although "nightly" is a word that goes with snapshots."""
    tokens = draft.reading.tokens
    after = (at + 1 for at in draft.anchors(slot) if at + 1 < len(tokens) and at + 1 not in draft.used)
    return any(tokens[at].content and not draft.explains(tokens[at]) for at in after)


def _lacks_only_a_target(evidence: Evidence) -> bool:
    draft = evidence.draft
    targets = {slot.key for slot in draft.entry.slots if slot.kinds}
    unexplained = [word for word in evidence.unexplained if word not in draft.stranger]
    return not targets.isdisjoint(draft.missing) and not unexplained and bool(draft.reading.verbs & draft.entry.actions)


def _idle(reading: Reading) -> Reason:
    asks = reading.cues.keys() & {"question", "howto"} or ("?" in reading.text and "polite" not in reading.cues)
    return Reason.QUESTION if asks else Reason.NO_TOOL


def settled(candidate: Candidate, draft: Draft, **common: Any) -> Propose | AskArgument:
    """The tool is chosen: call it, or ask for what it lacks. A bulk order is always confirmed."""
    if draft.missing:
        parameter, choices = next(iter(draft.missing.items()))
        return AskArgument(**common, candidate=candidate, parameter=parameter, choices=choices, unknown=draft.stranger)
    if draft.bulk and candidate.risk != Risk.READ:
        candidate = replace(candidate, risk=max(candidate.risk, Risk.UNKNOWN))
    origins = {
        key: origin for key, origin in candidate.origins.items() if not any(key in more for more in draft.repeats)
    }
    repeated = (
        {key: value for key, value in (candidate.args | more).items() if value is not None} for more in draft.repeats
    )
    further = (replace(candidate, args=args, origins=origins) for args in repeated)
    return Propose(**common, steps=(candidate, *further))
