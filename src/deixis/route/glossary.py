"""The English words of tools that a user's word may stand for. They are looser than the thesaurus's things."""

import unicodedata
from collections import defaultdict
from functools import cache

from deixis.packs.load import ROOT
from deixis.route.language import Language
from deixis.route.lexicon import stem
from deixis.route.tokens import NOTHING, Token


@cache
def _glossary(code: str) -> dict[str, list[str]]:
    """The file is folded in one go and stemmed past the cache, since `fold` and `stem` word by word slow start-up."""
    text = (ROOT / code / "glossary.txt").read_text("utf-8").replace("œ", "oe")
    found = defaultdict(list)
    for line in unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().splitlines():
        meant, _, said = line.partition("#")[0].partition(":")
        for word in said.split():
            found[stem.__wrapped__(word)].append(meant)
    return dict(found)


def glosses(token: Token, language: Language) -> frozenset[str]:
    """As stems. People mix English words into any language."""
    if token.kind != "word" or token.function:
        return NOTHING
    meant = _glossary(language.code).get(token.stem) or _glossary("en").get(token.stem) or []
    return frozenset(map(stem, meant))
