"""A table made ready for ranking, with the owner's examples on top."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from deixis.route.bind import bind, suits_the_matcher, with_targets
from deixis.route.bind.draft import Draft, Filler
from deixis.route.decision import Context
from deixis.route.entries import Entry
from deixis.route.evidence import Evidence, weigh
from deixis.route.profile import Profile
from deixis.route.read import Reader, Reading
from deixis.route.relief import Relief
from deixis.route.risk import risk_of
from deixis.route.signals import Matrix, Signal
from deixis.route.signals.examples import Example
from deixis.route.slots import terms_of
from deixis.route.text import spaced
from deixis.table.model import Json, Risk


def outline(reading: Reading) -> tuple[str, ...]:
    """A sentence without its names and numbers: two that share one ask for the same tool."""
    masks = {at: "#" for quantity in reading.quantities for at in quantity.at}
    masks |= {at: f"#{mention.kind}" for mention in reading.mentions if mention.opaque for at in mention.at}
    return tuple(
        masks.get(at, token.text)
        for at, token in enumerate(reading.tokens)
        if token.kind != "mark" and token.text not in reading.language.small["courtesy"]
        if at not in masks or masks.get(at - 1) != masks[at]
    )


@dataclass(frozen=True)
class Index:
    reader: Reader
    entries: Sequence[Entry]
    vectors: Matrix  # one for each entry
    inherited: Sequence[frozenset[str]]
    table_signals: Sequence[Signal]
    teach: Callable[[Sequence[Example]], Sequence[Signal]]  # builds the signals that depend on examples
    examples: Sequence[Example] = ()
    profiles: dict[str, Profile] = field(default_factory=dict)  # by server
    matcher: Filler | None = None
    slim: bool = False  # its sentences are read by the slim encoder, which is cheap, and seldom changes a wide lead
    relief: Relief | None = None
    foreign: frozenset[str] = frozenset()  # the servers on other subjects than the slim encoder's

    @cached_property
    def relieved(self) -> "Index":
        """As it binds the sentences that the other encoder reads."""
        matcher = self.relief.matcher if self.relief and self.matcher else None
        return replace(self, matcher=matcher, slim=not self.slim, relief=None)

    @cached_property
    def signals(self) -> list[Signal]:
        return [*self.table_signals, *(self.teach(self.examples) if self.examples else ())]

    @cached_property
    def columns(self) -> dict[str, list[int]]:
        """The entries of each tool."""
        columns = defaultdict(list)
        for column, entry in enumerate(self.entries):
            columns[entry.tool.id].append(column)
        return dict(columns)

    @cached_property
    def brands(self) -> frozenset[str]:
        """The words of servers' names that mean nothing else."""
        named = (self.reader.lexicon.analyse(spaced(name)) for name in {entry.tool.server for entry in self.entries})
        return frozenset(token.stem for tokens in named for token in tokens if token.stem and not token.known)

    @cached_property
    def taught(self) -> dict[tuple[str, ...], str]:
        """The tool of each example's outline; a later example wins."""
        return {outline(reading): tool for tool, reading in self.examples}

    @cached_property
    def habits(self) -> dict[str, frozenset[str]]:
        """The terms of each tool's examples, with "@cue" for their cues and "#number" if they hold numbers."""
        habits: dict[str, frozenset[str]] = {}
        for tool, reading in self.examples:
            marks = {f"@{cue}" for cue in reading.cues} | ({"#number"} if reading.quantities else set())
            habits[tool] = habits.get(tool, frozenset()) | terms_of(reading.tokens) | marks
        return habits

    @cached_property
    def _usual(self) -> list[frozenset[str]]:
        own = (self.habits.get(entry.tool.id, frozenset()) for entry in self.entries)
        return [(words - {"#number"}) | habits for words, habits in zip(self.inherited, own, strict=True)]

    @cached_property
    def _places(self) -> dict[int, int]:
        return {id(entry): column for column, entry in enumerate(self.entries)}

    def column(self, entry: Entry) -> int:
        return self._places[id(entry)]

    def bind(self, draft: Draft, costly: bool = True) -> Draft:
        """The matcher is costly, since it runs the encoder."""
        draft.usual, draft.matcher = self._usual[self.column(draft.entry)], self.matcher if costly else None
        profile = self.profiles.get(draft.entry.tool.server)
        return profile.bind(draft) if profile else bind(draft)

    def expect(self, reading: Reading) -> None:
        if self.matcher:
            self.matcher.expect(reading)

    def prepare(self, entries: Iterable[Entry], reading: Reading, context: Context) -> None:
        """While the encoder reads a sentence, get ready to bind it to the likeliest tools."""
        self.expect(reading)
        if self.matcher:
            for draft in self._for_the_matcher(entries, reading, context):
                self.matcher.prepare(draft)

    def compare(self, entries: Iterable[Entry], reading: Reading, context: Context) -> None:
        """Spare the costly binding of each of these most of its time."""
        if self.matcher and (drafts := self._for_the_matcher(entries, reading, context)):
            self.matcher.compare(drafts)

    def _for_the_matcher(self, entries: Iterable[Entry], reading: Reading, context: Context) -> list[Draft]:
        suited = (one for one in entries if one.tool.server not in self.profiles and suits_the_matcher(reading))
        return [with_targets(Draft(entry, reading, self.reader.lexicon, context)) for entry in suited]

    def is_worth_matching(self, contender: bool) -> bool:
        return contender or not self.slim

    def weigh(self, draft: Draft) -> Evidence:
        return weigh(draft, self._usual[self.column(draft.entry)])

    def evidence(self, column: int, reading: Reading, context: Context, costly: bool = True) -> Evidence:
        return self.weigh(self.bind(Draft(self.entries[column], reading, self.reader.lexicon, context), costly))

    def likeness(self, one: Evidence, other: Evidence) -> float:
        first, second = (self.vectors[self.column(evidence.draft.entry)] for evidence in (one, other))
        return float(first @ second)

    def entry_of(self, tool: str, args: Json) -> Entry:
        """The facet of a tool that these arguments select; failing that, its riskiest."""
        entries = [self.entries[column] for column in self.columns[tool]]
        fitting = [entry for entry in entries if all(args.get(key) == value for key, value in entry.preset.items())]
        return max(fitting, key=lambda e: len(e.preset)) if fitting else max(entries, key=lambda e: self.risk(e, args))

    def risk(self, entry: Entry, args: Json) -> Risk:
        profile = self.profiles.get(entry.tool.server) if entry.tool.risk is None else None
        known = profile.risk(entry.tool, args) if profile else None
        return risk_of(entry, args, self.reader.lexicon) if known is None else known
