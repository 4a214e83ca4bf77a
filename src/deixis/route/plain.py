"""A sentence as the encoders read it: names that say nothing, URLs and paths are replaced by what they are."""

from deixis.route.language import Language
from deixis.route.names import Mention, Names
from deixis.route.numbers import Quantity
from deixis.route.phrasing import PATH, URL
from deixis.route.text import spaced
from deixis.route.tokens import Token

_Swaps = dict[int, tuple[int, str]]  # from a first token, the last one and what replaces them


def plain_text(
    text: str, tokens: list[Token], mentions: list[Mention], names: Names, language: Language, given: _Swaps
) -> tuple[str, list[range]]:
    """The text, and the characters of it that stand for each token."""
    swaps = {at: (at, {"url": URL, "path": PATH}[t.kind]) for at, t in enumerate(tokens) if t.kind in ("url", "path")}
    for at in swaps:
        if sites := sorted(term[1:] for term in tokens[at].terms if term[0] == "#" and term != "#url"):
            swaps[at] = (at, f"{sites[0]} {URL}")
    for at, token in enumerate(tokens):
        if token.kind == "word" and len(token.text) >= 12 and not token.text.isalpha():
            swaps[at] = (at, f"{text[token.start : token.start + 3]}7f2")  # the rest would only cost time
    for mention in mentions:
        if mention.opaque:
            terms = names.kind_terms[mention.kind]
            nouns = sorted(term[1:] for term in terms if term[1:] in language.nouns and term[0] == "#")
            noun = language.nouns.get(mention.kind) or (language.nouns[nouns[0]] if nouns else spaced(mention.kind))
            first, last = mention.at[0], mention.at[-1]
            beside = tokens[max(first - 1, 0) : first] + tokens[last + 1 : last + 2]
            if not any(token.terms & terms for token in beside):
                worded = all(tokens[at].kind == "word" for at in mention.at) and first == last
                swaps[first] = (last, f"{noun} {text[tokens[first].start : tokens[last].end]}" if worded else noun)
    swaps |= given
    plain, done = "", 0
    places: list[range] = []
    for at, token in enumerate(tokens):
        if token.start < done:
            places.append(places[-1])
            continue
        last, replacement = swaps.get(at, (at, text[token.start : token.end]))
        plain += text[done : token.start] + replacement
        places.append(range(len(plain) - len(replacement), len(plain)))
        done = tokens[last].end
    plain += text[done:]
    if text.isupper() and len(plain.lower()) == len(plain):  # the encoder cuts capitals into single letters
        plain = plain.lower()
    return plain, places


def as_setting(tokens: list[Token], numbers: list[Quantity], language: Language) -> _Swaps:
    """ "Raise it to 30" sets a level, and the encoders must read it so too."""
    swaps: _Swaps = {}
    if any(q.marker == "to" and q.unit in ("", "percent", "degree") for q in numbers):
        for at, token in enumerate(tokens):
            if token.actions & {"increase", "decrease"}:
                token.actions = token.actions - {"increase", "decrease"} | {"set"}
                if token.verb or (token.follows and swaps):
                    swaps[at] = at, language.grammar["words"]["setting"] if token.verb else ""
    return swaps
