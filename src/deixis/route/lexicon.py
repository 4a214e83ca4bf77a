"""What words mean, across the languages of the packs."""

from collections.abc import Container, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any

from deixis.packs import load
from deixis.packs.replies import LANGUAGES
from deixis.route.language import Language, Phrase, Sense
from deixis.route.text import fold
from deixis.route.tokens import Token, tokenize

_LONGEST_GAP = 7


@lru_cache(maxsize=16384)
def stem(word: str) -> str:
    """A rough stem that French and English cognates often share."""
    if len(word) > 3 and word.endswith(("s", "x")) and not word.endswith("ss"):
        word = word[:-3] + "y" if word.endswith("ies") else word[:-1]
    for ending in ("ing", "ed", "er", "ez", "ee", "e"):
        if word.endswith(ending) and len(word) - len(ending) >= 4 - (ending == "e"):
            return word.removesuffix(ending)
    return word


class Lexicon:
    def __init__(self, languages: Mapping[str, Language], concepts: Mapping[str, Any], rooms: frozenset[str]) -> None:
        self.languages, self.rooms = languages, rooms
        self.colors: dict[str, list[int]] = concepts["colors"]
        self.keys: dict[str, str] = concepts["keys"]
        self.whites: dict[str, int] = concepts["whites"]
        self.units: dict[str, tuple[str, int]] = concepts["units"]
        self.roles = {role: frozenset(text.split()) for role, text in concepts["roles"].items()}
        self.groups = {
            name: frozenset(text.split())
            for name, text in (concepts["actions"] | concepts["things"]).items()
            if isinstance(text, str)
        }
        self.vague = frozenset(term for thing in self.groups["vague"] for term in (thing, f"#{thing}"))
        self.percentages = frozenset(f"#{thing}" for thing in self.groups["percentages"])
        self.tints = frozenset([*self.colors, *self.whites])
        self.tongues = {
            fold(name): code
            for language in languages.values()
            for code, names in language.grammar["languages"].items()
            for name in load.listed(names)
        }
        self.kin, self.opposites = (_related(concepts["actions"][name]) for name in ("families", "opposites"))
        self._evidence = lru_cache(maxsize=8192)(self._evidence_of)

    def opposite(self, actions: frozenset[str]) -> frozenset[str]:
        return frozenset().union(*(self.opposites.get(action, ()) for action in actions))

    def detect(self, tokens: list[Token], default: str, names: Container[str] = ()) -> Language:
        """The language of a sentence. The words of `names`, and of ids, say little: people use them in any language."""
        scores = dict.fromkeys(self.languages, 0.0) | {default if default in self.languages else LANGUAGES[0]: 0.01}
        numbered = {token.chunk for token in tokens if token.kind == "digits"}
        for token in tokens:
            if token.kind == "word":
                for code, weight in self._evidence(token.text):
                    scores[code] += weight * (0.15 if token.text in names or token.chunk in numbered else 1)
        return self.languages[max(scores, key=scores.__getitem__)]

    def _evidence_of(self, word: str) -> list[tuple[str, float]]:
        found = []
        for code, language in self.languages.items():
            if word in language.small["function"] or word in language.small["yes"] or word in language.numbers:
                found.append((code, 1.0))
            elif language.knows(word) or any(lemma in language.vocabulary for lemma in language.lemmas(word)):
                found.append((code, 0.8))
        return found

    def analyse(self, text: str, default: str = "en", detect: bool = True) -> list[Token]:
        tokens = tokenize(text)
        self.mark(text, tokens, self.detect(tokens, default) if detect else self.languages[default])
        return tokens

    def mark(self, text: str, tokens: list[Token], language: Language) -> None:
        """Fill in what each token means. A word that the language lacks is looked up in the others."""
        small = language.small
        for token in tokens:
            if token.kind == "word":
                token.function, token.stem = token.text in small["function"], stem(token.text)
        matches = [match for at in range(len(tokens)) for match in _phrases(tokens, at, language)]
        matches += [
            match
            for at, token in enumerate(tokens)
            if token.kind == "word" and not token.function and not language.knows(token.text)
            for other in self.languages.values()
            if other is not language
            for match in _phrases(tokens, at, other)
        ]
        # The longest phrase wins, for actions and for things apart; phrases on the very same words add up.
        matches.sort(key=lambda match: (-len(match[0]), match[0][-1] - match[0][0]))
        acting: dict[int, tuple[int, ...]] = {}
        naming: dict[int, tuple[int, ...]] = {}
        for places, sense in matches:
            if len(places) == 1:
                tokens[places[0]].alone |= sense.things
            if sense.things and all(naming.get(at, places) == places for at in places):
                for at in places:
                    naming[at] = places
                    tokens[at].things |= sense.things
                    tokens[at].follows |= at != places[0]
        for places, sense in matches:
            head = tokens[places[0]]
            if not (sense.verbs or sense.hints) or any(acting.get(at, places) != places for at in places):
                continue
            if (
                head.follows
                and head.things
                and len(places) == 1
                and head.text.endswith(("e", "ed", "es"))
                and len(language.lemmas(head.text)) > 1
            ):
                continue  # the participle of « lecture synchronisée » is part of a noun
            if places[-1] + 1 < len(tokens) and _is_preposition(tokens, places, language):
                continue
            for at in places:
                acting[at] = places
                tokens[at].actions |= sense.verbs | sense.hints
                tokens[at].follows |= at != places[0] and not tokens[at].things
            if sense.verbs and not head.follows and not _is_noun(tokens, places[0], language):
                spelt = text[head.start : head.end].lower()
                inflected = len(language.lemmas(head.text)) > 1
                head.past = head.text in language.past_forms or (inflected and spelt.endswith(language.past_endings))
                head.verb = not head.past
        for token in tokens:
            token.known = token.function or bool(token.actions or token.things)
            if token.kind == "word" and (token.things or not token.function):
                token.terms = frozenset([token.stem, *(f"#{thing}" for thing in token.things)])
            elif token.kind == "digits":
                token.terms = frozenset([token.text.lstrip("0") or "0"])


def _is_preposition(tokens: list[Token], places: tuple[int, ...], language: Language) -> bool:
    """Whether the last word is the "on" of "put it on the TV", rather than that of "put it on"."""
    last, after = places[-1], tokens[places[-1] + 1]
    apart = len(places) == 1 or places[-2] != last - 1
    governs = after.content or after.text in language.small["determiner"]
    return apart and governs and tokens[last].text in language.small["preposition"]


def _is_noun(tokens: list[Token], at: int, language: Language) -> bool:
    """« la copie » is a noun, « tu peux la copier » is not."""
    before = tokens[at - 1].text if at else ""
    if before not in language.small["determiner"]:
        return before in language.small["before_nouns"]
    token = tokens[at]
    return before not in language.small["pronoun"] or (bool(token.things) and token.text not in language.verbs)


def _phrases(tokens: list[Token], start: int, language: Language) -> Iterator[tuple[tuple[int, ...], Sense]]:
    """Every phrase of the language that begins at `start`, with the places of its words."""
    open_: list[tuple[Phrase, tuple[int, ...], int]] = [((), (), start)]
    while open_:
        said, places, at = open_.pop()
        if at >= len(tokens) or tokens[at].kind not in ("word", "digits"):
            continue
        for lemma in language.lemmas(tokens[at].text):
            longer, wider = (*said, lemma), (*places, at)
            if sense := language.senses.get(longer):
                yield wider, sense
            if longer in language.openings:
                open_.append((longer, wider, at + 1))
                if (gapped := (*longer, "*")) in language.openings:
                    for resume in range(at + 2, min(at + 2 + _LONGEST_GAP, len(tokens))):
                        if (
                            tokens[resume - 1].kind == "mark"
                            or tokens[resume - 1].text in language.small["conjunction"]
                        ):
                            break
                        open_.append((gapped, wider, resume))


def _related(sets: list[str]) -> dict[str, frozenset[str]]:
    related: dict[str, frozenset[str]] = {}
    for members in (frozenset(text.split()) for text in sets):
        for member in members:
            related[member] = related.get(member, frozenset()) | members - {member}
    return related


@cache
def shipped_lexicon() -> Lexicon:
    """The lexicon of the packs."""
    languages = {}
    for code in LANGUAGES:
        sections = load.things(code)
        things = {
            thing: sections["rooms"].get(thing, []) + sections["words"].get(thing, [])
            for thing in sections["words"] | sections["rooms"]
        }
        languages[code] = Language(code, load.read(f"{code}/grammar.toml"), load.read(f"{code}/actions.toml"), things)
    return Lexicon(languages, load.read("concepts.toml"), frozenset(load.things(LANGUAGES[0])["rooms"]))
