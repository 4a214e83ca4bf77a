"""The router: sentences in, decisions out. It runs nothing and keeps no conversation."""

from collections.abc import Callable
from dataclasses import replace

from deixis.errors import DeixisError
from deixis.route import answers
from deixis.route.decide import Decider, Thresholds
from deixis.route.decision import LONGEST_SENTENCE, Abstain, AskArgument, AskWhich, Context, Decision, Propose, Reason
from deixis.route.index import Index
from deixis.route.plan import decide_sentence
from deixis.route.read import Reading
from deixis.route.review import review
from deixis.route.rules import Rules
from deixis.route.threads import one_thread
from deixis.table.model import Call, Risk, Table

_ALONE = Context()


class Router:
    def __init__(self, table: Table, index: Index, rules: Rules, decider_for: Callable[[Index], Decider]) -> None:
        self.table, self.index, self._rules, self._decider_for = table, index, rules, decider_for
        self._decider = decider_for(index)

    @property
    def thresholds(self) -> Thresholds:
        return self._decider.thresholds

    def _read(self, text: str, default: str) -> Reading:
        if not text.strip():
            raise DeixisError("the sentence is empty")
        if len(text) > LONGEST_SENTENCE:
            raise DeixisError(f"the sentence has {len(text)} characters; the limit is {LONGEST_SENTENCE}")
        return self.index.reader.read(text, default)

    def decide(self, text: str, context: Context = _ALONE, explain: bool = False) -> Decision:
        reading = self._read(text, context.language)
        with one_thread():
            ruled = self._rules.decide(reading, self.index, context)
            decision = ruled or decide_sentence(self._decider, reading, context, explain)
        if not ruled and isinstance(decision, Propose) and self._only_agrees(reading, decision):
            return Abstain(text=text, language=decision.language, reason=Reason.NO_TOOL, ranking=decision.ranking)
        return decision if decision.text == text else replace(decision, text=text)

    def _only_agrees(self, reading: Reading, call: Propose) -> bool:
        """ "Go ahead, do it" orders nothing of itself, unless examples say that it does."""
        agreeing = reading.language.small["yes"] | reading.language.small["yes_padding"]
        short = all(one.kind == "mark" or one.text in agreeing for one in reading.tokens)
        return short and bool(self.consent(reading.text)) and call.steps[0].tool not in self.index.habits

    def answer(self, question: AskWhich | AskArgument, text: str, context: Context = _ALONE) -> Decision | None:
        """What follows from a reply to a question; None when it does not answer it."""
        if not text.strip():
            return None
        reading = self._read(text, question.language)
        if isinstance(question, AskWhich):
            return answers.which(question, reading, self.index, context)
        return answers.value(question, reading, self.index, context)

    def consent(self, text: str) -> bool | None:
        """True for a plain yes, False for a refusal, a reservation or silence, None for anything else."""
        return (
            answers.consent(text[:LONGEST_SENTENCE], self.index.reader.lexicon)
            if len(text) <= LONGEST_SENTENCE
            else False
        )

    def correction(self, text: str) -> str | None:
        """The X of "no, I meant X"."""
        reading = self._read(text, "en") if text.strip() else None
        if reading and (places := reading.cues.get("correction")):
            return text[reading.tokens[places[0][-1]].end :].lstrip(" ,:'’") or None
        return None

    def language(self, text: str, default: str = "en") -> str:
        return self.index.reader.read(text[:LONGEST_SENTENCE], default).language.code

    def risk(self, call: Call) -> Risk:
        if call.tool not in self.index.columns:
            return Risk.UNKNOWN
        return self.index.risk(self.index.entry_of(call.tool, call.args), call.args)

    def review(self, decision: Decision, call: Call) -> Decision:
        """Put a model's call through the guards: a proposal if it passes, the decision unchanged if not."""
        return review(self._decider, decision, call)

    def learn(self, tool: str, sentence: str) -> "Router":
        """A router that also knows this example."""
        servers = tuple(
            replace(
                server,
                tools=tuple(replace(t, examples=(*t.examples, sentence)) if t.id == tool else t for t in server.tools),
            )
            for server in self.table.servers
        )
        example = [(tool, self._read(sentence, "en"))] if tool in self.index.columns else []
        index = replace(self.index, examples=[*self.index.examples, *example])
        return Router(replace(self.table, servers=servers), index, self._rules, self._decider_for)
