"""Requests about a to-do list, whose item is free text."""

from dataclasses import dataclass

from deixis.route.home.aim import covers
from deixis.route.home.devices import Device
from deixis.route.home.hearing import Hearing
from deixis.route.home.vocabulary import vocabulary


@dataclass(frozen=True)
class Errand:
    skill: str
    lists: list[Device]  # those that fit best
    opener: range
    item: range
    named: range  # the words that name the list; none when it is implied


def errand(heard: Hearing) -> Errand | None:
    lists = [device for device in heard.home.devices if device.domain == "todo"]
    if not lists:
        return None
    found = [(place, key) for key, places in heard.find("lists").items() for place in places]
    found.sort(key=lambda one: (one[0].start, -len(one[0])))
    implied = [(place, key) for place, key in found if ":" in key]
    named = _named(heard, lists)
    if not named or any(
        named[-1] < place.stop + heard.tokens[named[-1]].function and named[-1] >= place.start for place, _ in implied
    ):
        implied = [one for one in implied if not one[1].endswith(":told")]
        if not implied:
            return None
        opener, key = max(implied, key=lambda one: (not one[1].endswith(":list"), one[1].endswith(":shopping")))
        item = _item(heard, opener.stop, heard.clause(min(opener.stop, len(heard.tokens) - 1)).stop)
        return Errand(key.partition(":")[0], _of_sort(lists, key) or lists, opener, item, range(0)) if item else None
    chosen = _chosen(heard, lists, named)
    for place in heard.shapes.get("belongs", ()):  # "tea should go on the list"
        start = heard.clause(place.start).start
        if place.stop == named.start and not _reads(heard) and (item := _item(heard, start, place.start)):
            return Errand("list_add", chosen, place, item, named)
    plain = [one for one in found if ":" not in one[1] and one[0].start not in named and not heard.is_asked(one[0][0])]
    ordered = [one for one in plain if one[0].start in heard.verbs]
    ordered.sort(key=lambda one: one[0].start not in heard.clause(named.start))
    for opener, key in ordered or plain or implied:
        before = _item(heard, opener.stop, named.start) if opener.start < named.start else None
        item = before or _item(heard, max(named.stop, opener.stop), len(heard.tokens))
        told = [place for place in heard.shapes.get("errand", ()) if place.stop < opener.start]
        if not item and told:  # "I have to oil the gate, put that on the list"
            item = _item(heard, told[-1].stop, heard.clause(told[-1].stop).stop)
        if not item and implied and implied[0][0].start < opener.start:  # "we are out of tea, put it on the list"
            item = _item(heard, implied[0][0].stop, heard.clause(implied[0][0].stop).stop)
            chosen = _of_sort(chosen, implied[0][1]) or chosen
        return Errand(key.partition(":")[0], chosen, opener, item, named)
    return Errand("list_read", chosen, range(0), range(0), named) if _reads(heard) else None


def _chosen(heard: Hearing, lists: list[Device], named: range) -> list[Device]:
    """The lists that these words fit best; none if one of the words names another."""
    said = [at for at in named if heard.tokens[at].content or heard.tags[at]]
    scores = [sum(covers(heard, one, at) for at in said) for one in lists]
    chosen = [one for one, score in zip(lists, scores, strict=True) if score == max(scores)]
    telling = [at for at in said if heard.tokens[at].text not in heard.words.filler and heard.tags[at] != {"list"}]
    generic = [at for at in telling if heard.tags[at] & vocabulary().sorts["todo"]]
    own = any(covers(heard, chosen[0], at) for at in telling if at not in generic)
    return chosen if all(covers(heard, chosen[0], at) or (own and at in generic) for at in telling) else []


def _of_sort(lists: list[Device], key: str) -> list[Device]:
    sort = key.partition(":")[2]
    most = max((one.answers_to(sort) for one in lists), default=0)
    return [one for one in lists if most and one.answers_to(sort) == most]


def _reads(heard: Hearing) -> bool:
    return "question" in heard.reading.cues or heard.is_shown


def _named(heard: Hearing, lists: list[Device]) -> range:
    """The last run of words that names a list, from the preposition before it."""
    sorts, joints = vocabulary().sorts["todo"], heard.words.items["joint"]
    own = [
        at
        for at, token in enumerate(heard.tokens)
        if heard.tags[at] & sorts or (token.content and any(heard.terms[at] & one.terms for one in lists))
    ]
    whole = {at for m in heard.names if any(item is one.item for item in m.items for one in lists) for at in m.at}
    if not (heads := [at for at in own if heard.tags[at] & sorts or at in whole]):
        return range(0)
    start = stop = heads[-1]
    while stop + 1 in own:
        stop += 1
    link = heard.reading.language.small["link"]
    owned = {at for place in heard.shapes.get("list_of", ()) for at in place}
    while start - 1 in {*own, *owned} or (start - 2 in own and heard.reading.word(start - 1) in link):
        start -= 1
    for at in range(start - 1, max(start - 5, -1), -1):
        if heard.tokens[at].text in joints:
            return range(at - (heard.reading.word(at - 1) in joints), stop + 1)
        if heard.tokens[at].kind == "mark" or at in heard.order:
            break
    return range(start, stop + 1)


def _opens(heard: Hearing, place: range, start: int) -> bool:
    """Whether these words come first from there on, pauses aside."""
    return place.start >= start and all(token.kind == "mark" for token in heard.tokens[start : place.start])


def _item(heard: Hearing, start: int, stop: int) -> range:
    """These words, without articles and courtesies; none if they only hold a pronoun."""
    tokens, items = heard.tokens, heard.words.items
    stop = min((p.start for p in heard.shapes.get("handover", ()) if start < p.start < stop), default=stop)
    start = min(max((p.stop for p in heard.shapes.get("heading", ()) if _opens(heard, p, start)), default=start), stop)
    while start < stop and (tokens[start].kind == "mark" or tokens[start].text in items["before"] | items["joint"]):
        start += 1
    while start < stop and (tokens[stop - 1].kind == "mark" or tokens[stop - 1].text in items["after"]):
        stop -= 1
    is_a_list = any(
        mention.at == tuple(range(start, stop)) and mention.items[0].tags.get("domain") == "todo"
        for mention in heard.names
    )
    return range(start, stop) if any(token.content for token in tokens[start:stop]) and not is_a_list else range(0)
