"""Home Assistant's tools as the router sees them: one facet for each skill that the home has devices for."""

from collections.abc import Sequence

from deixis.route.bind import bind, prefill, require_values
from deixis.route.bind.draft import Draft
from deixis.route.bind.targets import LARGEST_BULK
from deixis.route.decision import Context, Origin
from deixis.route.entries import Entry, Facet
from deixis.route.home import intent_of
from deixis.route.home.aim import scopes
from deixis.route.home.amounts import figures
from deixis.route.home.devices import Home
from deixis.route.home.hearing import Hearing
from deixis.route.home.meaning import Meaning, as_skill, meanings
from deixis.route.home.risks import risk_of
from deixis.route.home.vocabulary import Skill, vocabulary
from deixis.route.lexicon import Lexicon
from deixis.route.read import Reading
from deixis.route.slots import terms_of
from deixis.route.text import spaced
from deixis.table import prose
from deixis.table.model import Json, Risk, Server, Table, Tool
from deixis.table.validate import properties

_OWN_KINDS = ("entity", "area", "floor")


def recognise(server: Server, table: Table, lexicon: Lexicon) -> "HomeProfile | None":
    intents = {intent_of(tool.name) for tool in server.tools}
    return HomeProfile(server, table, lexicon) if intents & {"HassTurnOn", "HassTurnOff"} else None


class HomeProfile:
    def __init__(self, server: Server, table: Table, lexicon: Lexicon) -> None:
        kinds = [
            kind
            for kind in table.inventory
            if any(kind.fills(tool.id, key) for tool in server.tools for key in ("name", "area", "floor"))
        ]
        self._home = home = Home(kinds, lexicon)
        self._tools = {intent_of(tool.name): tool for tool in server.tools}
        self._skills = {
            key: skill
            for key, skill in vocabulary().skills.items()
            if skill.intent in self._tools and (skill.domain in home.domains or not skill.domain or not home.devices)
        }
        others = [tool for other in table.servers if other is not server for tool in other.tools]
        said = (spaced(f"{tool.id} {prose.summary(tool.description)}") for tool in others)
        self._alone = not others
        self._rivalled = frozenset[str]().union(*(terms_of(lexicon.analyse(text)) for text in said))
        self._last: tuple[Reading, str | None, Hearing, list[Meaning]] | None = None

    def _preset(self, skill: Skill) -> Json:
        if skill.step:
            return {"volume_step": skill.step}
        return {"domain": [skill.domain]} if skill.domain and "domain" in properties(self._tools[skill.intent]) else {}

    def facets(self, tool: Tool) -> Sequence[Facet]:
        own = [skill for skill in self._skills.values() if self._tools[skill.intent].name == tool.name]
        declared = ((skill, *skill.tool.partition(": ")) for skill in own)
        return [Facet(name, summary, self._preset(skill)) for skill, name, _, summary in declared]

    def _skill(self, entry: Entry) -> Skill | None:
        intent = intent_of(entry.tool.name)
        return next((s for s in self._skills.values() if s.intent == intent and self._preset(s) == entry.preset), None)

    def _hear(self, reading: Reading, context: Context) -> tuple[Hearing, list[Meaning]]:
        last = self._last  # each candidate of a sentence asks in turn
        if not last or last[0] is not reading or last[1] != context.area:
            heard = Hearing(reading, self._home)
            last = self._last = reading, context.area, heard, meanings(heard, self._skills, context.area)
        return last[2], last[3]

    def claim(self, reading: Reading, context: Context) -> tuple[str, Json] | None:
        heard, found = self._hear(reading, context)
        if len(found) != 1:
            return None
        one, target = found[0], found[0].aim
        if one.strays or (target.unmet and not (target.noun and one.skill.domain)):
            return None
        if not self._alone and not self._is_plainly_ours(heard, one):
            return None
        return self._tools[one.skill.intent].id, self._preset(one.skill)

    def _is_plainly_ours(self, heard: Hearing, one: Meaning) -> bool:
        """Whether no other server could be meant: the sentence names a part of the home, or nothing that they do."""
        mentions, used = heard.reading.mentions, one.aim.used
        if any(mention.kind not in _OWN_KINDS for mention in mentions) or not (used or one.need):
            return False
        if any(used.issuperset(mention.at) and not all(map(heard.is_noun, mention.at)) for mention in mentions):
            return True
        said = [*self._home.lexicon.analyse(one.skill.tool), *(heard.tokens[at] for at in used)]
        return all(
            f"#{thing}" not in self._rivalled
            for token in said
            for thing in token.things - vocabulary().groups["common"]
        )

    def bind(self, draft: Draft) -> Draft:
        skill = self._skill(draft.entry)
        if skill is None:
            return self._plainly(draft)
        heard, found = self._hear(draft.reading, draft.context)
        one = next((one for one in found if one.skill is skill), None)
        if one is None:  # the ranker may hear what the words alone do not tell, but not against them
            one = as_skill(heard, skill, draft.context.area)
            one.prose.clear()
            aimless = heard.order and not one.aim.used and heard.reading.terms.isdisjoint(draft.entry.terms)
            one.aim.settled &= not (found or aimless)
            guessed = _is_guess(heard, one) if skill.domain else "who" in heard.shapes
            draft.unsure = heard.is_denied or "opinion" in heard.shapes or guessed
        draft.unsure |= "retracted" in heard.shapes or _says_otherwise(heard, one)
        prefill(draft)
        draft.values |= one.amounts.values
        draft.origins |= dict.fromkeys(one.amounts.values, Origin("sentence", draft.reading.said(one.amounts.used)))
        draft.used |= one.amounts.used | one.aim.used | one.prose
        draft.prose |= one.prose
        if one.amounts.out_of_range:
            draft.beyond[next(iter(skill.takes), "")] = one.amounts.out_of_range
        if any(one is meant for meant in found):
            draft.used |= {*heard.main} - {*one.strays, *one.aim.unmet, *heard.exception} - heard.counted - heard.later
        _target(draft, heard, one)
        if skill.takes and not draft.values.keys() & set(skill.takes):
            draft.missing[skill.takes[0]] = ()
        require_values(draft)
        return draft

    def _plainly(self, draft: Draft) -> Draft:
        """A tool with no skill: a timer, a script, or one for a domain that the home lacks."""
        bind(draft)
        if any(skill.intent == intent_of(draft.entry.tool.name) for skill in vocabulary().skills.values()):
            key = "todo_list" if "todo_list" in properties(draft.entry.tool) else "name"
            draft.values.pop(key, None)
            draft.missing[key] = ()
        return draft

    def risk(self, tool: Tool, args: Json) -> Risk | None:
        return risk_of(self._home, intent_of(tool.name), args)


def _is_guess(heard: Hearing, one: Meaning) -> bool:
    """Whether a skill that only the ranker hears would act on a remark, drop a value, or take a step unasked."""
    dropped = any(one.amounts.used.isdisjoint(quantity.at) for quantity in figures(heard))
    return heard.is_talk or not (heard.order or heard.is_request) or dropped or bool(one.skill.step)


def _says_otherwise(heard: Hearing, one: Meaning) -> bool:
    """Whether it is a mere remark, an order for someone else, or one to move a cover only part of the way."""

    def said(shape: str, among: range) -> bool:
        return any(place[-1] in among for place in heard.shapes.get(shape, ()))

    if not one.skill.domain:
        return "declared" in heard.shapes and "?" not in heard.reading.text
    if one.skill.domain == "todo":
        return False
    whole_way = one.skill.domain in ("cover", "valve") and not one.skill.takes and not one.need
    return said("relayed", range(heard.main.stop)) or (whole_way and said("partly", heard.main))


def _target(draft: Draft, heard: Hearing, one: Meaning) -> None:
    """Give the call its target, or leave it missing. It never widens to a room or to the house by itself."""
    target, keys = one.aim, properties(draft.entry.tool).keys()
    name = "todo_list" if "todo_list" in keys else "name"
    if draft.entry.tool.fixed.keys() & {name, "area", "floor"}:
        return
    strangers = target.unmet or _modifiers(heard, one)
    reads = not one.skill.domain
    if reads and not target.used and not strangers:
        return
    placed = any(heard.is_place(at) for at in target.used) or bool(draft.context.area and "all" not in heard.shapes)
    found = scopes(heard.home, target.devices, {*keys, "name"}, placed) if target.settled and not strangers else []
    if not found or len(found) > LARGEST_BULK:
        rooms = tuple(dict.fromkeys(device.area for device in target.devices if device.area))
        names = tuple(dict.fromkeys(device.name for device in target.devices))
        any_light = one.skill.domain == "light" and target.devices == heard.home.reach({"domain": "light"})
        by_room = (len(names) == 1 or any_light) and len(rooms) > 1 and "area" in keys
        if by_room and len(names) == 1:
            draft.values["name"] = names[0]
        draft.missing["area" if by_room else name] = rooms if by_room else names
        draft.stranger = draft.reading.said(strangers)
        return
    first = {name if key == "name" else key: value for key, value in found[0].items()}
    draft.values = first | {key: value for key, value in draft.values.items() if key not in first}
    draft.origins |= {key: Origin("inventory", value) for key, value in first.items() if isinstance(value, str)}
    draft.repeats = [dict.fromkeys(first) | scope for scope in found[1:]]
    draft.bulk = len({device.area for device in target.devices}) > 1 or target.excepted
    draft.bulk |= first.keys().isdisjoint({name, "area", "floor"})
    draft.named = 1.0 if target.used else 0.0
    if target.excepted:
        cue = draft.reading.cues["exception"][0]
        draft.prose.update(cue, heard.exception)
        draft.used.update(cue, heard.exception)


def _modifiers(heard: Hearing, one: Meaning) -> list[int]:
    """Unknown words where a name would be: the "aquarium" of "the aquarium light", or the only object of the verb."""
    if one.need or not heard.order:
        return []
    link = heard.reading.language.small["link"]

    def touches(at: int) -> bool:
        before = at - 1
        while heard.reading.word(before) in link:
            before -= 1
        return before in one.aim.used or at + 1 in one.aim.used

    first = min(one.aim.used & {*heard.main}, default=heard.main.stop)
    return [at for at in one.strays if touches(at) or heard.order[0] < at < first]
