"""Orders restated in a plainer form: a suggestion, a wish, a complaint, a late name, or two verbs on one object."""

from deixis.route import followup
from deixis.route.clauses import targets_of
from deixis.route.index import Index
from deixis.route.read import Reading


def trimmed(reading: Reading, index: Index, courtesy: bool) -> Reading:
    """Without a final full stop, or its closing `courtesy` if asked, which sway the networks. "ls ." keeps its dot."""
    tokens, text = reading.tokens, reading.text
    if courtesy:
        text = text[: tokens[reading.cues["closing"][0].start].start].rstrip() + " ?" * (tokens[-1].text == "?")
    elif len(tokens) > 1 and tokens[-1].text == "." and tokens[-1].start == tokens[-2].end:
        text = text[: tokens[-1].start] if tokens[-2].kind != "mark" else text
    return reading if text == reading.text else index.reader.read(text, language=reading.language)


def restated(reading: Reading, index: Index) -> Reading:
    forms = {
        "suggestion": _as_an_order,
        "wish": _as_a_wish,
        "weary": _as_an_end,
        "christening": _with_its_name,
        "topic": _after_its_verb,
        "shared": _after_each_verb,
        "before": _in_both_clauses,
    }
    for cue, restate in forms.items():
        if (places := reading.cues.get(cue)) and (text := restate(reading, places[0], index)):
            return index.reader.read(text, language=reading.language)
    return reading


def _as_an_order(reading: Reading, frame: range, _: Index) -> str:
    """ "Mind muting it?" is "mute it", and speaks of no state."""
    verb, language = reading.tokens[frame.stop], reading.language
    base = next((lemma for lemma in language.lemmas(verb.text)[1:] if lemma in language.verbs), "")
    supposes = verb.text.endswith(tuple(language.small["suggesting"]))  # « et si tu l'arrêtes ? » asks what follows
    return base + reading.text[verb.end :].rstrip(" ?") if base and supposes else ""


def _as_a_wish(reading: Reading, frame: range, _: Index) -> str:
    """ "Is it possible to have the radio?" does not ask what is possible."""
    wished = reading.text[reading.tokens[frame.stop].start :].rstrip(" ?")
    return f"{reading.language.grammar['words']['wishing']} {wished}"


def _as_an_end(reading: Reading, frame: range, _: Index) -> str:
    """ "Enough of the radio" asks for the reverse of what its one word suggests. An order after it needs no help."""
    rest = reading.tokens[frame.stop :]
    if any(token.verb for token in rest) or any(token.kind == "mark" for token in rest[:-2]):
        return ""
    return f"{reading.language.grammar['words']['ending']} {reading.text[rest[0].start :]}"


def _with_its_name(reading: Reading, frame: range, index: Index) -> str:
    """ "Clone A and call it B" is one order. "Delete the list and call it done" is not about a list of that name."""
    groups, tokens = index.reader.lexicon.groups, reading.tokens[: frame.start]
    said = frozenset().union(*(token.actions for token in tokens))
    if not said & groups["making"] or said & (groups["destructive"] | {"stop"}):
        return ""
    named = reading.language.grammar["words"]["christened"]
    return f"{reading.said(range(frame.start))} {named}{reading.text[reading.tokens[frame[-1]].end :]}"


def _names_only(reading: Reading, places: range, index: Index) -> bool:
    targets = targets_of(reading, index.reader.lexicon, index.brands)
    content = [at for at in places if reading.tokens[at].content]
    return bool(content) and targets.issuperset(content)


def _given(reading: Reading, places: range, name: str, index: Index) -> str:
    """These words with the name for their pronoun; nothing if they have none, or an object of their own."""
    order = index.reader.read(reading.said(places), language=reading.language)
    if followup.pronoun(order) is None or followup.names_its_object(order, index):
        return ""
    return followup.with_subject(order, name)


def _after_its_verb(reading: Reading, topic: range, index: Index) -> str:
    """ "A and B, stop them both" is "stop A and B"."""
    if not reading.has("conjunction") or not _names_only(reading, topic, index):
        return ""
    text = _given(reading, range(topic.stop, len(reading.tokens)), reading.said(topic[:-1]), index)
    for both in reading.cues.get("both", ()):
        text = text.replace(f" {reading.said(both)}", "")
    return text


def _after_each_verb(reading: Reading, verbs: range, index: Index) -> str:
    """ "Stop and export A" is "stop A and export A"."""
    rest = range(verbs.stop, len(reading.tokens))
    joint = next(at for at in verbs if at and reading.word(at) in reading.language.small["conjunction"])
    if not _names_only(reading, rest, index) or any(reading.word(at) == reading.word(joint) for at in rest):
        return ""
    name = reading.said([at for at in rest if reading.tokens[at].kind != "mark"])
    return f"{reading.said(range(joint))} {name} {reading.said(range(joint, rest.stop))}"


def _in_both_clauses(reading: Reading, before: range, index: Index) -> str:
    """ "Before you stop A, clone it" runs its second clause first, so that one must name A."""
    tokens = reading.tokens
    pause = next((at for at in range(before.stop, len(tokens)) if tokens[at].text == ","), 0)
    if before.start or not pause or not _names_only(reading, range(before.stop, pause), index):
        return ""
    text = _given(reading, range(pause + 1, len(tokens)), reading.said(range(before.stop, pause)), index)
    return text and f"{reading.said(range(pause + 1))} {text}"
