"""A sentence as a home hears it: the order, the words that point at devices, and the remarks around them."""

from collections.abc import Iterable
from functools import cached_property

from deixis.route.home.devices import Home
from deixis.route.home.vocabulary import Tags, vocabulary
from deixis.route.names import EXACT
from deixis.route.read import Reading
from deixis.route.tokens import Token

# These say no more than "make it so": a direction or a value must come with them.
WEAK = frozenset(
    {"set", "select", "update", "get", "list", "create", "add", "move", "help", "play", "status", "verify"}
)
_DIRECTIONS = frozenset({"turn_on", "turn_off", "increase", "decrease", "mute", "unmute", "next", "previous", "pause"})
_STATES = frozenset({"open", "close", "lock", "unlock"})
_SWITCHING = frozenset({"turn_on", "turn_off", "start", "stop", "open", "close"})
_HIGHEST_ROOM_NUMBER = 12


class Hearing:
    def __init__(self, reading: Reading, home: Home) -> None:
        self.reading, self.home, self.tokens = reading, home, reading.tokens
        self.words = vocabulary().languages[reading.language.code]
        self.terms = [home.terms_of(token) for token in self.tokens]
        self.tags = self._tags()
        self.names = [m for m in reading.mentions if m.kind == "entity" and m.quality == EXACT]
        self.later = {at for place in reading.cues.get("later", ()) for at in place}
        self.counted = {at for q in reading.quantities if not self._numbers_a_room(q.at) for at in q.at}
        self._shape = [
            (token.text.replace("/", "").replace(" ", ""), self._class(at)) for at, token in enumerate(self.tokens)
        ]
        self.shapes = self.find("shapes")
        for tag in ("temperature", "humidity"):
            for at in (at for place in self.shapes.get(tag, ()) for at in place):
                self.tags[at] = frozenset([tag])
        self.idle = {at for place in self.shapes.get("idle", ()) for at in place}
        self.needs = self._meant("needs")
        self.order: tuple[int, ...] = ()  # the words that give it
        self.actions: Tags = frozenset()
        self.wished = False
        self.main = range(len(self.tokens))
        self._find_order()

    def find(self, section: str) -> dict[str, list[range]]:
        return self.words.patterns[section].find(self._shape)

    def _meant(self, section: str) -> dict[str, list[range]]:
        """The needs or wishes that are neither denied nor of the past."""
        found = {} if self.reading.cues.keys() & {"past", "howto"} else self.find(section)
        kept = {key: [p for p in places if not self._ends("denied", p.start)] for key, places in found.items()}
        return {key: places for key, places in kept.items() if places}

    def _tags(self) -> list[Tags]:
        known, language = vocabulary(), self.reading.language
        tags = known.tags(self.tokens, [language.code])
        for at, foreign in enumerate(known.tags(self.tokens)):
            if not tags[at] and self.terms[at] & self.home.terms:  # a name in another language
                tags[at] = foreign
        for at, own in enumerate(tags):
            if own and own <= known.groups["sides"]:
                way = 1 if language.code == "en" else -1
                noun = at + way * (1 + (self.reading.word(at + way) in language.small["link"] - {"the"}))
                if noun not in range(len(tags)) or not (tags[noun] - {"music"} or "room" in self.tokens[noun].things):
                    tags[at] = frozenset()
        return tags

    def is_noun(self, at: int) -> bool:
        return bool(self.tags[at] & vocabulary().nouns)

    def is_place(self, at: int) -> bool:
        if self.tags[at]:
            return bool(self.tags[at] & self.home.rooms)
        return bool(self.terms[at] & self.home.place_terms) and self.tokens[at].text not in self.words.filler

    def _numbers_a_room(self, places: range) -> bool:
        """The 3 of "bedroom 3"."""
        at, terms = places.start, self.terms[places.start]
        small = any(term.isdigit() and int(term) <= _HIGHEST_ROOM_NUMBER for term in terms)
        return len(places) == 1 and at > 0 and small and self.is_place(at - 1)

    def _class(self, at: int) -> str:
        token = self.tokens[at]
        if token.kind == "mark":
            return "Q" if token.text == "?" else ","
        named = self.terms[at] & self.home.terms and token.content and not token.verb
        classes = (at in self.counted, self.is_noun(at), self.is_place(at), named, token.verb, token.function, True)
        return next(name for name, holds in zip("NSRMVFW", classes, strict=True) if holds)

    def clause(self, at: int) -> range:
        pauses = [n for n, token in enumerate(self.tokens) if token.kind == "mark" and token.text not in "%°"]
        start = max((n + 1 for n in pauses if n < at), default=0)
        return range(start, min((n for n in pauses if n > at), default=len(self.tokens)))

    def _is_ordered(self, at: int) -> bool:
        """Whether a verb is an order, rather than a noun, a part of a name or something told."""
        told, asked = (self._ends(name, at) for name in ("told", "asked"))
        in_name = any(at in m.at[1:] or (at in m.at and m.at[1:] and self.clause(at).start < at) for m in self.names)
        noun = self.is_noun(at) and at > 0 and self._shape[at - 1][1] in "SRM"
        reminded = any(place.stop == at for place in self.reading.cues.get("remember", ()))
        denied = self._ends("denied", at) and not reminded
        return (asked or not told) and not (in_name or noun or denied or self.is_asked(at))

    def _ends(self, shape: str, at: int) -> bool:
        """Whether this shape ends at a word."""
        return shape in self.words.patterns["before"].find(self._shape[max(at - 8, 0) : at + 1])

    def _is_spoken(self, places: range) -> bool:
        """Whether these words hold a subject or a form of "to be"."""
        return any(place.start in places for place in self.shapes.get("spoken", ()))

    def is_asked(self, at: int) -> bool:
        """Whether a word is in a question, with no polite request since it began."""
        cues, start = self.reading.cues, self.clause(at).start
        asked = [place[-1] for place in cues.get("question", ()) if start <= place[-1] <= at]
        return bool(asked) and not any(asked[-1] < place.start < at for place in cues.get("polite", ()))

    @cached_property
    def verbs(self) -> dict[int, tuple[tuple[int, ...], Tags]]:
        """The words and the actions of each order, by where it starts."""
        found = {}
        vague = {place.start for place in self.shapes.get("vague", ())}
        for at, token in enumerate(self.tokens):
            if token.verb and at not in vague:
                own = [n for n in self.clause(at) if n > at and self.tokens[n].actions == token.actions]
                found[at] = (at, *(n for n in own if not self.tokens[n].verb and not self.is_noun(n))), token.actions
        own_verbs = [(place, action) for action, places in self.find("verbs").items() for place in places]
        for place, action in sorted(own_verbs, key=lambda verb: len(verb[0])):
            found[place.start] = tuple(place), frozenset([action])
        needed = {at for places in self.needs.values() for place in places for at in place}
        return {at: found[at] for at in sorted(found) if at not in needed and self._is_ordered(at)}

    def _find_order(self) -> None:
        """A plain verb comes first, then a wish, then a weak verb, then a bare direction as in "hall light off"."""
        strong = [verb for verb in self.verbs.values() if not verb[1] <= WEAK]
        found = self._meant("wishes")
        wishes = [(tuple(p), frozenset([action])) for action, places in found.items() for p in places]
        wishes = sorted(wish for wish in wishes if not self.is_asked(wish[0][0]))
        wishes = [wish for wish in wishes if not any(wish[0][0] in p for ps in self.needs.values() for p in ps)]
        strong = [v for v in strong if not any(w[0][0] <= v[0][0] < self.clause(w[0][0]).stop for w in wishes)]
        homely = [verb for verb in strong if verb[1] & vocabulary().actions - WEAK]
        if first := next(iter(homely or wishes or strong or self.verbs.values()), None):
            self.order, self.actions = first
            self.wished = first in wishes
            self.main = self._around(self.order[0])
        if self.wished or (self.actions and not self.actions <= WEAK and "set" not in self.actions):
            return
        for at in self.main:
            token = self.tokens[at]
            ways = token.actions & (_DIRECTIONS | _STATES) - (_STATES if self.is_noun(at) else set())
            named = any(at in mention.at for mention in self.names)
            needed = any(place[-1] in self.clause(at) for places in self.needs.values() for place in places)
            if (token.past and token.text not in self.words.filler) or at in self.idle or self.is_checked:
                continue
            if ways and at not in self.order and not named and not needed and (self.order or self._is_terse(at)):
                self.main = self.main if self.order else self.clause(at)
                self.order, self.actions = (*self.order, at), self.actions - WEAK | ways
                return

    def _is_terse(self, at: int) -> bool:
        """Whether a clause has no subject and no verb."""
        clause = self.clause(at)
        told = self._is_spoken(clause)
        return not told and not self.is_asked(at) and not self.tokens[at].past and not self.is_denied

    def _around(self, verb: int) -> range:
        """The order's own words: its clause, without the remarks before and after."""
        clause = self.clause(verb)
        asides = [place.start for place in self.shapes.get("aside", ())]
        stop = min(
            (at for at in asides if max(verb, self.order[-1]) < at < clause.stop and at > self.order[0]),
            default=clause.stop,
        )
        remarks = self._is_spoken(range(clause.start, verb))
        return range(verb if remarks and not self.wished else clause.start, stop)

    @cached_property
    def is_denied(self) -> bool:
        return any(self._ends("denied", at) for at, token in enumerate(self.tokens) if token.content)

    @property
    def is_shown(self) -> bool:
        """Whether the order is to show or to tell."""
        return any(place.start in self.order for place in self.shapes.get("shows", ()))

    @property
    def is_checked(self) -> bool:
        """Whether the order is to find something out: "check whether it is locked"."""
        return self.is_shown and "question" in self.reading.cues

    @property
    def is_request(self) -> bool:
        """Whether a sentence with no verb asks for its value: "thermostat 19", "I want 19 degrees"."""
        return "polite" in self.reading.cues or "wants" in self.shapes or not self._is_spoken(self.main)

    @cached_property
    def exception(self) -> range:
        """The words from "except" on."""
        places = self.reading.cues.get("exception")
        return range(places[0][-1], len(self.tokens)) if places else range(0)

    @cached_property
    def pointers(self) -> list[int]:
        """The words that may say which devices are meant."""
        named = {at for mention in self.reading.mentions if mention.quality == EXACT for at in mention.at}
        taken = self.counted | self.later | {*(() if self.wished else self.order[:1])}
        return [at for at in range(len(self.tokens)) if at not in taken and self._points(at, at in named)]

    def _points(self, at: int, named: bool) -> bool:
        token, terms, home = self.tokens[at], self.terms[at], self.home
        if self.tags[at] or token.kind == "mark":
            return token.content
        if any(term.isdigit() for term in terms):
            beside = [n for n in (at - 1, at + 1) if n in range(len(self.tokens))]
            storey = any(self.tokens[n].text in self.words.items["storey"] for n in beside)
            return named or any(map(self.is_place, beside)) or (storey and token.kind == "word")
        if named or token.function:
            return token.content
        idle = token.text in self.words.filler or token.things & home.lexicon.tints or at in self.order
        return not idle and bool(terms & home.terms or terms & home.place_terms)

    def strays(self, explained: Iterable[int] = ()) -> list[int]:
        """The words of the order that mean nothing here."""
        reminder = (at for place in self.reading.cues.get("remember", ()) for at in place)
        known = {*self.pointers, *self.order, *self.counted, *self.exception, *explained, *reminder, *self.idle}
        # A verb that fits any device says nothing of its object: "turn off the charger".
        aimless = self.actions & _SWITCHING and not any(at in self.main for at in self.pointers)
        small = self.reading.language.small

        def is_idle(at: int, token: Token) -> bool:
            if token.text in self.words.filler:
                is_object = aimless and self.reading.word(at - 1) in small["determiner"]
                return not is_object or bool(token.things & {"room", "house"})
            return (
                token.text in small["yes"] or bool(token.actions & self.actions) or frozenset() < token.actions <= WEAK
            )

        return [
            at for at in self.main if at not in known and self.tokens[at].content and not is_idle(at, self.tokens[at])
        ]

    @cached_property
    def is_talk(self) -> bool:
        """Whether a sentence in which no request was found has the marks of something else."""
        told = any(
            (token.verb or token.past) and token.actions & vocabulary().actions - WEAK and not self.is_noun(at)
            for at, token in enumerate(self.tokens)
        )
        return (
            (told and not self.order)
            or "opinion" in self.shapes
            or bool(self.actions and self.actions.isdisjoint(WEAK | vocabulary().actions))
        )

    @cached_property
    def remarks(self) -> list[int]:
        """The words around the order that ask for nothing more, now or later."""
        cues = self.reading.cues
        kept = {at for place in cues.get("howto", ()) for at in place} | {*self.exception} | self.later
        for place in cues.get("negation", ()):
            if any(self.tokens[at].actions & self.actions for at in place) and not self.wished:
                kept.update(place)
        for start, (_, actions) in self.verbs.items():
            if start not in self.main and actions.isdisjoint(WEAK | self.actions) and start == self._first(start):
                kept.update(range(start, self.clause(start).stop))
        return [at for at in range(len(self.tokens)) if at not in self.main and at not in kept]

    def _first(self, at: int) -> int:
        """Where the meaningful words of a clause begin."""
        return next((n for n in self.clause(at) if self.tokens[n].content), at)
