"""Each tool as the router understands it: its action, its object, its words and its slots."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from deixis.route.lexicon import Lexicon
from deixis.route.phrasing import tool_text
from deixis.route.slots import Slot, Terms, parts_of, slot_of, terms_of
from deixis.route.text import spaced
from deixis.route.tokens import Token
from deixis.table import prose
from deixis.table.model import Json, Kind, Server, Tool
from deixis.table.params import parameters, wrappers

_DIRECTIONS = ("increase", "decrease")


@dataclass(frozen=True)
class Facet:
    """One thing that a tool does, when an argument decides between several: it is ranked as a tool of its own."""

    name: str
    summary: str
    preset: Json = field(default_factory=dict)
    asked: str = ""  # the key of a slot that it never takes from the sentence


@dataclass(frozen=True)
class Company:
    """The words of the tools around one."""

    brand: str = ""  # its server's name, as one word
    shared: Terms = frozenset()  # those that many tools of its server use, which tell none apart
    named: Terms = frozenset()  # those in the names of its server's tools
    spoken: Terms = frozenset()  # all of its server's

    def is_brand(self, token: Token) -> bool:
        """Whether a word is the server's name, or a piece of it that means nothing else."""
        return token.text == self.brand or (len(token.text) > 3 and not token.known and token.text in self.brand)


@dataclass(frozen=True)
class Entry:
    tool: Tool
    preset: Json
    slots: tuple[Slot, ...]
    texts: tuple[str, str, str]  # for the encoders: alone, with its server, and at length
    actions: frozenset[str]
    other_actions: frozenset[str]  # of its description and its options
    near_actions: frozenset[str]  # every action that it accounts for
    name_verbs: tuple[frozenset[str], ...]
    name_parts: tuple[Terms, ...]  # the words of its name, actions aside
    name_terms: Terms
    server_terms: Terms
    summary_terms: Terms
    terms: Terms  # all that it says of itself, its parameters included
    company: Company = field(default_factory=Company)
    asked: str = ""

    @cached_property
    def roles(self) -> frozenset[str]:
        return frozenset().union(*(slot.roles for slot in self.slots))

    @cached_property
    def described(self) -> Terms:
        """The terms of its parameters' descriptions."""
        return frozenset().union(*(slot.about for slot in self.slots))

    @cached_property
    def wrappers(self) -> list[str]:
        return wrappers(self.tool)

    @cached_property
    def by_need(self) -> tuple[Slot, ...]:
        """Its slots, required ones first."""
        return tuple(sorted(self.slots, key=lambda slot: not slot.param.required))


def entries(
    server: Server, tool: Tool, inventory: Sequence[Kind], lexicon: Lexicon, facets: Sequence[Facet] = ()
) -> Iterator[Entry]:
    summary = prose.summary(tool.description)
    about = " ".join([spaced(server.name), prose.summary(server.description)[:60]]).strip()
    server_terms = terms_of(lexicon.analyse(about))
    if len({term[1:] for term in server_terms if term[0] == "#"} & lexicon.groups["devices"]) > 1:
        about = spaced(server.name)  # a list of all its devices says nothing of this tool
        server_terms = terms_of(lexicon.analyse(about))
    whole = terms_of(lexicon.analyse(tool.description[:800]))
    runs = "run" in _actions(_named(tool.name, lexicon), lexicon.analyse(summary), lexicon)
    slots = tuple(slot_of(param, tool, inventory, lexicon, runs) for param in parameters(tool))
    slot_terms = frozenset().union(
        *(part for slot in slots for part in (*slot.parts, *(p for option in slot.options for p in option.parts)))
    )
    for facet in facets or _facets(tool, summary, slots, lexicon):
        name, said = _named(facet.name, lexicon), lexicon.analyse(facet.summary)
        actions = _actions(
            name, said, lexicon, prefixed=len(name) > 1 and _shares_prefix(server, tool) and not facet.preset
        )
        parts = parts_of(token for token in name if token.things or not token.actions & actions)
        others = frozenset(action for token in (*name, *said) if not token.follows for action in token.actions)
        detail = facet.summary if facet.preset or facets else _at_length(tool, slots)
        yield Entry(
            tool=tool,
            preset=facet.preset,
            slots=slots,
            texts=(
                tool_text(facet.name, facet.summary),
                tool_text(facet.name, facet.summary, about),
                tool_text(facet.name, detail),
            ),
            actions=actions,
            other_actions=others - actions,
            near_actions=others.union(actions, {"set"}, *(lexicon.kin.get(action, ()) for action in actions)),
            name_verbs=tuple(token.actions for token in _named(tool.name, lexicon) if token.verb and not token.things),
            name_parts=parts,
            name_terms=terms_of(name),
            server_terms=server_terms,
            summary_terms=terms_of(said),
            terms=terms_of([*name, *said]) | server_terms | whole | slot_terms,
            asked=facet.asked,
        )


def _shares_prefix(server: Server, tool: Tool) -> bool:
    prefix = tool.name.partition("_")[0] + "_"
    return sum(other.name.startswith(prefix) for other in server.tools[:200]) >= 4


def _at_length(tool: Tool, slots: tuple[Slot, ...]) -> str:
    names = ", ".join(" ".join(slot.words) for slot in slots[:6] if slot.param.required)
    return f"{prose.body(tool.description)[:200]} {names}".strip()


def _named(identifier: str, lexicon: Lexicon) -> list[Token]:
    """A name's words. "on" ends "power_on" as it would a sentence, so it is read as a direction."""
    return lexicon.analyse(spaced(identifier))


def _actions(name: list[Token], summary: list[Token], lexicon: Lexicon, prefixed: bool = False) -> frozenset[str]:
    """What a tool does. In "backup_list" and "cast_stop" the first word could be a verb, and is not."""
    heads = [token for token in name if token.actions and not token.follows]
    described = next((token.actions for token in summary[:3] if token.actions), frozenset())
    near = described.union(*(lexicon.kin.get(action, ()) for action in described))
    if prefixed and described and heads and heads[0] is name[0] and not name[0].actions & near:
        heads = heads[1:]
    if not heads:
        return described

    def likelihood(token: Token) -> tuple[bool, ...]:
        return token.actions != {"set"} or len(heads) == 1, not token.things, bool(token.actions & near), token.verb

    best = max(heads, key=likelihood)
    if (
        best.things
        and described
        and not best.actions & near
        and any(t.actions & described for t in heads if t is not best)
    ):
        return described
    if not best.verb and best.things and described and best.actions.isdisjoint(lexicon.groups["read"]):
        return described | best.actions
    return best.actions & near or best.actions


def _facets(tool: Tool, summary: str, slots: tuple[Slot, ...], lexicon: Lexicon) -> list[Facet]:
    whole = Facet(tool.name, summary)
    name = _named(tool.name, lexicon)
    subject = " ".join(t.text for t in name if t.things or not t.actions) or tool.server
    for slot in slots:
        if slot.key in tool.fixed or slot.param.is_list or slot.param.parent:
            continue
        ways = _ways(slot, name, lexicon)
        if ways and (slot.param.required or "operation" in slot.roles or set(ways) <= set(_DIRECTIONS)):
            facets = [
                Facet(f"{verb} {subject}", f"{verb} {subject}", {slot.key: value}) for verb, value in ways.items()
            ]
            return facets if slot.param.required else [whole, *facets]
    kind = next((kind for slot in slots for kind in slot.kinds), None)
    if kind and not any(slot.param.required for slot in slots) and any("status" in token.actions for token in name):
        return [
            whole,
            Facet(f"list {kind.name}s", f"List all the {spaced(kind.name)}s and their state"),
        ]  # with no target
    return [whole]


def _ways(slot: Slot, name: list[Token], lexicon: Lexicon) -> dict[str, Any]:
    """The values of a slot that each stand for an action, by that action's words."""
    if slot.param.types == {"boolean"}:
        own = {term[1:] for part in slot.parts for term in part if term[0] == "!"} | {
            a for t in name for a in t.actions
        }
        action = next((action for action in ("mute", "lock", "pause", "open") if action in own), "turn_on")
        switch = action != "turn_on" or "turn_on" in own or "switch" in slot.roles
        opposite = {"mute": "unmute", "lock": "unlock", "pause": "resume", "open": "close", "turn_on": "turn_off"}
        return {spaced(action): True, spaced(opposite[action]): False} if switch else {}
    ways = {}
    for option in slot.options if slot.param.closed and len(slot.options) <= 16 else ():
        tokens = _named(str(option.value), lexicon)
        if tokens and tokens[0].actions and (tokens[0].verb or len(tokens) == 1):
            verb = spaced(str(option.value)) if tokens[0].verb else spaced(min(tokens[0].actions))
            ways[verb] = option.value
    if len(ways) < 2 or len(ways) < 0.75 * len(slot.options):
        return {}
    return ways | {spaced(str(o.value)): o.value for o in slot.options if o.value not in ways.values()}


def _directions(entry: Entry, siblings: Sequence[Entry], lexicon: Lexicon) -> list[Facet]:
    """ "Louder" is for the tool that sets the volume, when none raises it. The level is then asked for."""
    numbers = [slot for slot in entry.slots if slot.param.required and slot.param.numeric and not slot.kinds]
    levels = entry.name_terms & {f"#{thing}" for thing in lexicon.groups["levels"]}
    if entry.actions != {"set"} or entry.preset or len(numbers) != 1 or not levels:
        return []
    if any(one.actions & set(_DIRECTIONS) and one.name_terms & levels for one in siblings):
        return []
    summary = prose.summary(entry.tool.description)
    rest = next((summary[token.end :] for token in lexicon.analyse(summary)[:1] if token.verb), f" {summary}")
    subject = " ".join(token.text for token in _named(entry.tool.name, lexicon) if "set" not in token.actions)
    return [Facet(f"{verb} {subject}", verb + rest, asked=numbers[0].key) for verb in _DIRECTIONS]


def entries_of(
    server: Server, inventory: Sequence[Kind], lexicon: Lexicon, facets: Callable[[Tool], Sequence[Facet]] | None = None
) -> list[Entry]:
    """The entries of one server, each told of the others."""
    found = [
        entry
        for tool in server.tools
        for entry in entries(server, tool, inventory, lexicon, facets(tool) if facets else ())
    ]
    tools = {entry.tool.id: entry.terms | entry.described for entry in found}
    named = frozenset().union(*(entry.name_terms for entry in found))
    directed = [] if facets else [(entry.tool, more) for entry in found if (more := _directions(entry, found, lexicon))]
    found += [entry for tool, more in directed for entry in entries(server, tool, inventory, lexicon, more)]
    counts = Counter(term for terms in tools.values() for term in terms)
    company = Company(
        "".join(spaced(server.name).split()),
        frozenset(term for term, count in counts.items() if count > max(2, 0.4 * len(tools))),
        named,
        frozenset(counts),
    )
    return [replace(entry, company=company) for entry in found]
