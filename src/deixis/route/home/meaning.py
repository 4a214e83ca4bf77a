"""What a sentence asks of the home: the skills that it calls, each with its devices and its values."""

from dataclasses import dataclass, field, replace

from deixis.route.home.aim import Aim, aim
from deixis.route.home.amounts import Amounts, amounts, figures, tints
from deixis.route.home.hearing import WEAK, Hearing
from deixis.route.home.lists import Errand, errand
from deixis.route.home.vocabulary import Skill, vocabulary

_SETTING = WEAK | {"turn_on", "start", "run", "open", "close", "increase", "decrease", "water"}


@dataclass
class Meaning:
    skill: Skill
    aim: Aim
    amounts: Amounts = field(default_factory=Amounts)
    strays: list[int] = field(default_factory=list)  # words that it leaves unexplained
    prose: set[int] = field(default_factory=set)  # words whose cues do not bear on the call
    need: bool = False


def meanings(heard: Hearing, skills: dict[str, Skill], area: str | None) -> list[Meaning]:
    """The best readings: several when they are as good, none when the words alone do not tell."""
    listed = errand(heard)
    if listed and listed.skill not in skills:
        listed = None
    if listed and listed.named:
        return [_errand(heard, listed, skills)]
    found = _orders(heard, skills, area)
    whole = [one for one in found if not one.aim.unmet and not one.strays]
    if not whole:
        found = [one for one in _needs(heard, skills, area) if _agrees(heard, one.skill)] or found
    elif not heard.wished and all(one.skill.domain == "light" and not one.aim.noun for one in whole):
        # A place alone means its lights, unless the complaint is about its watering.
        watering = [one for one in _needs(heard, skills, area) if one.skill.domain == "valve"]
        found = [one for one in watering if _agrees(heard, one.skill)] or found
    if listed and not any(not one.aim.unmet and not one.strays for one in found):
        return [_errand(heard, listed, skills)]
    return [_in_a_room(heard, one, skills) for one in found] or _question(heard, skills, area)


def as_skill(heard: Hearing, skill: Skill, area: str | None) -> Meaning:
    """The sentence taken as an order for this skill."""
    found = amounts(heard, skill)
    return Meaning(skill, aim(heard, skill, area), found, heard.strays(found.used), {*heard.remarks})


def _orders(heard: Hearing, skills: dict[str, Skill], area: str | None) -> list[Meaning]:
    numbers = [quantity.at.start for quantity in figures(heard)]
    actions, valued = heard.actions, bool(numbers or tints(heard))
    if not actions and (heard.needs or "question" in heard.reading.cues or not heard.is_request):
        return []
    # French has one verb to open a shutter and a light, and one to stop a song and a television.
    plain = actions - {"turn_on", "turn_off"} if actions & {"open", "close"} else actions
    ranked = []
    for skill in skills.values():
        sets = bool(skill.takes) and (not actions or bool(actions & _SETTING))
        if not (sets or actions & (skill.verbs | skill.also)):
            continue
        one = as_skill(heard, skill, area)
        given, target = bool(one.amounts.used), one.aim
        if not target.devices or (valued and not given) or (numbers and one.amounts.used.isdisjoint(numbers)):
            continue
        if sets and not given and not (actions & {"set", "increase", "decrease", "update"} and target.noun):
            continue
        implied = bool(plain & skill.verbs) or given
        if not (implied or target.noun or _is_alone(heard, skill)):
            continue
        if heard.wished:
            one.prose |= {*heard.main} - heard.later - heard.counted - {*heard.exception, *one.strays, *target.unmet}
        if skill.key in ("pause", "mute"):
            one.prose.update(*heard.shapes.get("briefly", ()))
        lights = skill.domain == "light" and not target.noun and not any(q.unit == "" for q in figures(heard))
        asks = sets and not one.amounts.values
        rank = (*target.fit[:3], target.fit[5:8] if not target.used & {*heard.main} else (), not asks, given, implied)
        ranked.append(((*rank, lights and bool(target.used)), one))
    best = max((rank for rank, _ in ranked), default=None)
    found = [one for rank, one in ranked if rank == best]
    if len(found) > 1 and not any(one.aim.used for one in found):
        for one in found:
            one.aim.settled = False
    return found


def _is_alone(heard: Hearing, skill: Skill) -> bool:
    """Whether "it" can only be one device. Nothing is unlocked or opened on so little."""
    driven = {one.domain for one in vocabulary().skills.values()} - {"todo"}
    devices = [device for device in heard.home.devices if device.domain in driven]
    return len(devices) == 1 and skill.domain not in ("lock", "cover", "valve")


def _agrees(heard: Hearing, skill: Skill) -> bool:
    """Whether the order leaves room for a need, or only points back at it: "the lawn is soaked, shut it off"."""
    bare = not heard.strays() and not any(at in heard.main for at in (*heard.pointers, *heard.counted))
    return heard.actions <= WEAK or heard.wished or (bare and bool(heard.actions & (skill.verbs | skill.also)))


def _needs(heard: Hearing, skills: dict[str, Skill], area: str | None) -> list[Meaning]:
    found = []
    for answers, places in heard.needs.items():
        if heard.is_asked(places[0][-1]) and "why" not in heard.shapes:
            continue
        tried = []
        for key, _, sort in (answer.partition(":") for answer in answers.split()):
            if key in skills and (target := aim(heard, skills[key], area, need=True, sort=sort)).devices:
                prose = {*range(len(heard.tokens))} - heard.later - heard.counted - {*heard.exception}
                tried.append(Meaning(skills[key], target, prose=prose, need=True))
        named = [one for one in tried if one.aim.fit[6] or one.aim.fit[7]]
        found += [one for one in (*named, *tried) if not one.aim.unmet][:1] or tried[:1]
    return list({one.skill.key: one for one in found}.values())


def _in_a_room(heard: Hearing, one: Meaning, skills: dict[str, Skill]) -> Meaning:
    """A vacuum is sent to a room that is not the one where it stays."""
    places = [at for at in heard.pointers if heard.is_place(at) and at not in one.aim.used]
    if one.skill.key != "vacuum_start" or not places or "vacuum_room" not in skills:
        return one
    tags = frozenset[str]().union(*(heard.tags[at] for at in places))
    rooms = [
        str(item.value) for m in heard.reading.mentions if m.kind == "area" and m.at[0] in places for item in m.items
    ]
    rooms = rooms or [name for name, (own, _) in heard.home.areas.items() if own & tags]
    if not rooms and one.aim.noun and not any(at in heard.main for at in places):  # a word of a mere remark
        return one
    if len(rooms) != 1:
        return replace(one, aim=replace(one.aim, unmet=places))
    target = replace(one.aim, unmet=[at for at in one.aim.unmet if at not in places])
    return replace(one, skill=skills["vacuum_room"], aim=target, amounts=Amounts({"area": rooms[0]}, {*places}))


def _question(heard: Hearing, skills: dict[str, Skill], area: str | None) -> list[Meaning]:
    asks = "question" in heard.reading.cues or "temperature" in heard.shapes or heard.reading.text.endswith("?")
    if "state" not in skills or not (heard.is_shown or (asks and not heard.actions)):
        return []
    one = as_skill(heard, skills["state"], area)
    one.strays = [at for at in one.strays if not heard.tokens[at].actions]
    return [one] if one.aim.used and "who" not in heard.shapes else []


def _errand(heard: Hearing, listed: Errand, skills: dict[str, Skill]) -> Meaning:
    target = Aim(listed.lists, used={*listed.named}, noun=bool(listed.named), settled=len(listed.lists) == 1)
    if not listed.lists:
        target.devices = [device for device in heard.home.devices if device.domain == "todo"]
        target.unmet = [at for at in listed.named if heard.tokens[at].content]
    quoted = len(listed.item) == 1 and heard.tokens[listed.item.start].kind == "quote"
    item = heard.tokens[listed.item.start].text if quoted else heard.reading.said(listed.item)
    cues = heard.reading.cues
    kept = {at for cue in ("later", "negation", "howto") for place in cues.get(cue, ()) for at in place}
    kept -= {*listed.item} if listed.named else set()
    kept -= {at for place in cues.get("negation", ()) if place.start in listed.opener for at in place}
    prose = {*range(len(heard.tokens))} - kept
    if listed.named:  # another order may follow
        prose -= {
            at
            for start in heard.verbs
            if start >= listed.named.stop > listed.item.start
            for at in range(start - 1, len(heard.tokens))
        }
    values = Amounts({"item": item} if item else {}, {*listed.item} - kept)
    return Meaning(skills[listed.skill], target, values, prose=prose, need=not listed.named)
