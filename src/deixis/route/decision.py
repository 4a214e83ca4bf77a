"""What the router can conclude about a sentence. All of it is plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from deixis.table.model import Call, Json, Risk

LONGEST_SENTENCE = 1000  # characters


@dataclass(frozen=True)
class Context:
    """What a sentence may lean on."""

    recent: tuple[Call, ...] = ()  # the calls of this conversation's last turn, while it is recent
    area: str | None = None  # the speaker's room
    language: str = "en"  # used when the sentence does not show its own


@dataclass(frozen=True)
class Origin:
    """Where an argument came from: sentence, inventory, conversation, fixed, rule, default or model."""

    source: str
    words: str = ""  # the user's words; for an inventory item, its real name


@dataclass(frozen=True)
class Candidate:
    tool: str
    args: Json = field(default_factory=dict)
    probability: float = 0.0
    risk: Risk = Risk.UNKNOWN
    missing: tuple[str, ...] = ()  # parameters that it needs and the sentence did not give
    origins: Mapping[str, Origin] = field(default_factory=dict)
    signals: Mapping[str, float] = field(default_factory=dict)  # each signal's share of the score, when explained
    unexplained: tuple[str, ...] = ()  # meaningful words that this call does not account for

    @property
    def call(self) -> Call:
        return Call(self.tool, self.args)


@dataclass(frozen=True, kw_only=True)
class Verdict:
    text: str  # the sentence that was decided
    language: str
    ranking: tuple[Candidate, ...] = ()  # the shortlist, best first
    stage: str = "ranker"  # what settled it: rule, guard, ranker or model


@dataclass(frozen=True, kw_only=True)
class Propose(Verdict):
    """One call, or several to run in order."""

    steps: tuple[Candidate, ...]


@dataclass(frozen=True, kw_only=True)
class AskWhich(Verdict):
    """The tool is in doubt. With a single candidate, the question is "did you mean this?"."""

    candidates: tuple[Candidate, ...]
    for_notes: bool = False  # a question that these tools are unlikely to serve: the notes should have it first


@dataclass(frozen=True, kw_only=True)
class AskArgument(Verdict):
    """The tool is clear, and lacks a value."""

    candidate: Candidate
    parameter: str
    choices: tuple[str, ...] = ()  # the names or options that fit, when there is a closed list
    unknown: str = ""  # a name that was said and is not in the inventory


class Reason(StrEnum):
    NO_TOOL = "no_tool"  # an order that nothing serves, or no order at all
    QUESTION = "question"  # a question that no tool serves, how-to questions included: it is for the notes
    NEGATION = "negation"
    LATER = "later"  # a time, a duration or a condition that the tool cannot take
    EXCEPTION = "exception"  # an "except" that cannot be honoured
    STATEMENT = "statement"  # it reports something and asks for nothing
    OUT_OF_RANGE = "out_of_range"
    ONE_AT_A_TIME = "one_at_a_time"  # several orders, not all of them clear


@dataclass(frozen=True, kw_only=True)
class Abstain(Verdict):
    reason: Reason
    detail: str = ""  # the words at fault, or the allowed range


Decision = Propose | AskWhich | AskArgument | Abstain
