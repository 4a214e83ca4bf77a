"""Finding the inventory's names in a sentence, as people type, shorten, translate and dictate them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from deixis.route.language import Language
from deixis.route.lexicon import Lexicon
from deixis.route.numbers import spelled
from deixis.route.text import spaced
from deixis.route.tokens import NOTHING, Token, tokenize
from deixis.table.model import Item, Kind

EXACT, WHOLE = 1.0, 0.9
_CROWD = 60  # a word of more names than this singles none of them out
_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")


@dataclass(frozen=True, slots=True)
class Mention:
    kind: str
    items: tuple[Item, ...]  # several when the words fit them equally
    at: tuple[int, ...]
    quality: float  # EXACT, WHOLE for every word in another order or language, less for a part of the name
    opaque: bool = False  # the name says nothing of what it names


@dataclass(frozen=True, slots=True)
class _Name:
    kind: str
    item: Item
    parts: tuple[frozenset[str], ...]  # the terms of each of its words or phrases
    opaque: bool


class Names:
    """Look-up takes the same time however many names there are."""

    def __init__(self, inventory: Sequence[Kind], lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._links = frozenset(word for language in lexicon.languages.values() for word in language.small["link"])
        self._translatable = lexicon.rooms.union(*(lexicon.groups[name] for name in ("everyday", "entrances", "sorts")))
        self._exact: dict[str, list[_Name]] = defaultdict(list)
        self._openings: set[str] = set()
        self._by_term: dict[str, list[_Name]] = defaultdict(list)
        self.words: set[str] = set()
        self.kind_terms = {kind.name: self._terms(spaced(kind.name)) for kind in inventory}
        for kind in inventory:
            for item in kind.items:
                for name in item.names:
                    self._add(kind.name, item, name)
        self._spellings: dict[str, list[str]] = defaultdict(list)
        for word in sorted(self.words):
            if len(word) >= 5 and word.isalpha():
                self._spellings[word[0]].append(word)
        self._mended = lru_cache(maxsize=2048)(self._mend)

    def _terms(self, text: str) -> frozenset[str]:
        return frozenset(term for token in self._lexicon.analyse(text) for term in token.terms)

    def _add(self, kind: str, item: Item, text: str) -> None:
        tokens = [token for token in tokenize(text[:200].strip("/~").replace("/", " ")) if token.kind != "mark"]
        language = self._lexicon.detect(tokens, "en")
        self._lexicon.mark(text, tokens, language)
        parts: list[frozenset[str]] = []
        for token, before in zip(tokens, [NOTHING, *(token.things for token in tokens)], strict=False):
            terms = token.terms if token.things & self._lexicon.rooms else _meanings(token)
            if self._is_product(token):
                terms = frozenset([token.stem])  # its rivals are not it
            if token.things & self._lexicon.groups["sorts"]:
                terms -= self.kind_terms[kind]  # a floor lamp is a lamp, but "the lamp" does not name it
            if token.follows and parts and token.things & self._lexicon.rooms and token.things & before:
                # The « salle de » of « salle de bain » begins other rooms too.
                parts[-1] = frozenset(f"#{thing}" for thing in token.things).union(
                    () if token.function else [token.stem]
                )
            elif terms and not token.function:
                parts.append(terms)
        telling = len({token.chunk for token in tokens}) == len(tokens) and any(token.things for token in tokens)
        name = _Name(kind, item, tuple(parts), not telling)
        for term in frozenset().union(*parts):
            self._by_term[term].append(name)
        self.words.update(token.text for token in tokens)
        key = ""
        for _, piece in self._pieces(tokens, 0, language):
            key = _ZEROS.sub("", key + piece)
            self._openings.update(key[:size] for size in range(max(1, len(key) - len(piece)), len(key) + 1))
        if key:
            self._exact[key].append(name)

    def _pieces(self, tokens: list[Token], at: int, language: Language) -> Iterator[tuple[int, str]]:
        """The words from `at` as a name's key spells them, each with the place after it."""
        start = at
        while at < len(tokens) and tokens[at].kind != "mark":
            token = tokens[at]
            if token.text in language.numbers and (number := spelled(tokens, at, language)):
                at = number[1]
                yield at, str(number[0])
                continue
            at += 1
            if token.kind not in ("word", "digits"):
                yield at, "".join(part.text.removesuffix("s") for part in tokenize(re.sub(r"[\W_]", " ", token.text)))
            elif at - 1 > start and token.text in language.small["spelt"] and token.text not in self.words:
                continue
            elif token.text not in self._links or len(tokens) == 1:
                yield at, token.text.removesuffix("s") if len(token.text) > 2 else token.text

    def _mend(self, word: str) -> str:
        """The word of a name that this one misspells by a letter. Digits never come here."""
        near = process.extract(word, self._spellings.get(word[0], []), scorer=OSA.distance, score_cutoff=1, limit=2)
        return near[0][0] if len(near) == 1 else word

    def repair(self, tokens: list[Token], language: Language) -> None:
        for token in tokens:
            strange = token.kind == "word" and len(token.text) >= 5 and token.text not in self.words
            if strange and token.text not in language.small["function"] and token.text not in language.numbers:
                known = any(other.knows(token.text) for other in self._lexicon.languages.values())
                known = known or token.text in language.amount_openers  # "halfway" is no "hallway"
                token.text = token.text if known else self._mended(token.text)

    def find(self, tokens: list[Token], language: Language) -> list[Mention]:
        if not self._exact:
            return []
        exact = list(self._exactly(tokens, language))
        exact = [one for one in exact if not any(self._hides(other, one, tokens) for other in exact)]
        loose = [
            mention
            for mention in self._loosely(tokens, language, {at for one in exact if one.opaque for at in one.at})
            if not any(one.kind == mention.kind and _clashes(one, mention) for one in exact)
        ]
        exact = [
            one
            for one in exact
            if not any(m.kind == one.kind and m.quality >= WHOLE and set(one.at) < set(m.at) for m in loose)
        ]
        found = exact + [one for one in loose if not any(self._is_all_of(other, one, tokens) for other in exact)]
        found = [one for one in found if not any(self._hides(other, one, tokens) for other in found)]
        return sorted(found, key=lambda mention: mention.at[0])

    def _is_all_of(self, place: Mention, loose: Mention, tokens: list[Token]) -> bool:
        """ "The study lights" are the study's, and not the one "Light of the study"."""
        if loose.kind == place.kind or not set(place.at) < set(loose.at):
            return False
        more = [tokens[at] for at in loose.at if at not in place.at and tokens[at].content]
        said = [name.lower().split() for item in loose.items for name in item.names]
        several = any(word.endswith("s") and len(word) > 3 for name in said for word in name)
        generic = all(token.terms & self.kind_terms[loose.kind] and token.text.endswith("s") for token in more)
        return bool(more) and generic and not several

    def _hides(self, longer: Mention, shorter: Mention, tokens: list[Token]) -> bool:
        """The longest name wins, even over a room. But "the lights of the study" are more than the "Study light"."""
        if longer.quality < WHOLE or not set(shorter.at) < set(longer.at):
            return False
        more = [tokens[at] for at in longer.at if at not in shorter.at and tokens[at].content]
        if longer.kind == shorter.kind or longer.opaque:
            return True
        if any(token.text.endswith("s") for token in more):
            return False
        return longer.quality == EXACT or any(
            token.things & self._lexicon.groups["sorts"]
            or (not token.terms & self.kind_terms[longer.kind] and not token.things & self._lexicon.groups["devices"])
            for token in more
        )

    def _exactly(self, tokens: list[Token], language: Language) -> Iterator[Mention]:
        for start, first in enumerate(tokens):
            if first.text in self._links or _glued(tokens, start):
                continue
            key = ""
            for end, piece in self._pieces(tokens, start, language):
                if (key := _ZEROS.sub("", key + piece)) not in self._openings and not key.endswith("0"):
                    break
                if key in self._exact and not _glued(tokens, end):
                    for mention in _by_kind(self._exact[key], tuple(range(start, end)), EXACT):
                        # "Start grafana": a product's name with no article before it is a name, whatever else it means.
                        bare = end == start + 1 and start > 0 and tokens[start - 1].verb and not first.actions
                        yield replace(mention, opaque=True) if bare and self._is_product(first) else mention

    def _is_product(self, token: Token) -> bool:
        """A word that is the same in every language."""
        languages = self._lexicon.languages.values()
        return token.things.isdisjoint(self._translatable) and all(language.knows(token.text) for language in languages)

    def _loosely(self, tokens: list[Token], language: Language, taken: set[int]) -> Iterator[Mention]:
        """Names of which the sentence has all the words, or some that no other name explains better."""
        sizes = Counter(token.chunk for token in tokens if not token.function)
        places: dict[str, list[int]] = defaultdict(list)
        for at, token in enumerate(tokens):
            coded = sizes[token.chunk] > 1 and not all(t.known for t in tokens if t.chunk == token.chunk)
            if at not in taken and not coded:
                for term in _meanings(token):
                    places[term].append(at)
        telling = [t for t in places if not t.isdigit() and len(self._by_term.get(t, ())) <= _CROWD]
        scored: dict[tuple[tuple[int, ...], float], list[_Name]] = defaultdict(list)
        for name in {id(name): name for term in telling for name in self._by_term.get(term, ())}.values():
            hits = [{at for term in part for at in places.get(term, ())} for part in name.parts]
            for group in _clusters(sorted(set().union(*hits)), tokens, language):
                matched = [part for part, hit in zip(name.parts, hits, strict=True) if hit & set(group)]
                if quality := self._quality(name, matched, group, tokens):
                    scored[group, quality].append(name)
        found = [mention for (at, quality), names in scored.items() for mention in _by_kind(names, at, quality)]
        found.sort(key=lambda mention: (-mention.quality, -len(mention.at)))
        kept: list[Mention] = []
        for mention in found:
            if not any(one.kind == mention.kind and set(one.at) & set(mention.at) for one in kept):
                kept.append(mention)
        yield from kept

    def _quality(self, name: _Name, matched: list[frozenset[str]], at: tuple[int, ...], tokens: list[Token]) -> float:
        generic = self.kind_terms[name.kind] | {f"#{name.item.tags.get('domain')}"}
        telling = [part for part in matched if part.isdisjoint(generic)]
        if len(matched) == len(name.parts) and (telling or len(matched) > 1):
            return WHOLE
        said = [tokens[place] for place in at if any(_meanings(tokens[place]) & part for part in telling)]
        if all(token.kind == "digits" or token.verb or token.function for token in said):
            return 0.0
        broad = self._lexicon.groups["devices"] | self._lexicon.groups["vital"] | {"room", "group"}
        if all(
            token.things & broad
            and not token.things & self._lexicon.groups["sorts"]
            and not any(token.stem in part for part in telling)
            for token in said
        ):
            return 0.0  # "the machine" is not short for "gaming PC"
        after = tokens[at[-1] + 1] if at[-1] + 1 < len(tokens) else None
        numbered = after is not None and (
            after.kind == "digits" or any(after.text in one.numbers for one in self._lexicon.languages.values())
        )
        if numbered and any(term.isdigit() for part in name.parts if part not in matched for term in part):
            return 0.0  # "web 3" is not a short way to say "web-01"
        if len(matched) == 1 and all(token.things & self._lexicon.rooms for token in said):
            return 0.3
        return min(0.4 + 0.15 * len(matched), 0.8)


def _clashes(exact: Mention, loose: Mention) -> bool:
    return not set(exact.at) < set(loose.at) and not set(exact.at).isdisjoint(loose.at)


def _meanings(token: Token) -> frozenset[str]:
    return token.terms.union(f"#{thing}" for thing in token.alone) if token.terms else token.terms


def _glued(tokens: list[Token], at: int) -> bool:
    """Whether cutting before this token would cut a name such as "web-03"."""
    return 0 < at < len(tokens) and tokens[at].chunk == tokens[at - 1].chunk


def _clusters(places: list[int], tokens: list[Token], language: Language) -> Iterator[tuple[int, ...]]:
    """Runs of places with nothing but small words between them."""
    run: list[int] = []
    for at in places:
        between = tokens[run[-1] + 1 : at] if run else []
        if len(between) > 3 or any(
            not token.function or token.text in language.small["conjunction"] for token in between
        ):
            yield tuple(run)
            run = []
        run.append(at)
    if run:
        yield tuple(run)


def _by_kind(names: list[_Name], at: tuple[int, ...], quality: float) -> Iterator[Mention]:
    for kind in dict.fromkeys(name.kind for name in names):
        own = [name for name in names if name.kind == kind]
        items = tuple({id(name.item): name.item for name in own}.values())
        yield Mention(kind, items, at, quality, quality == EXACT and own[0].opaque)
