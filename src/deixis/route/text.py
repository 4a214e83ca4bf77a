"""Folding and splitting of text, the same for sentences, names and packs."""

import re
import unicodedata
from functools import lru_cache

_LOOKALIKES = str.maketrans({"’": "'", "ʼ": "'", "‘": "'", "œ": "oe", "æ": "ae", "‑": "-", "−": "-"})
_WORD = re.compile(r"[^\W\d_]+|\d+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


@lru_cache(maxsize=8192)
def fold(text: str) -> str:
    """Without case, accents or typographic apostrophes."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text.casefold().translate(_LOOKALIKES))
    return "".join(char for char in decomposed if not unicodedata.combining(char))


def words(text: str) -> list[str]:
    """The folded runs of letters, and of digits."""
    return _WORD.findall(fold(text))


@lru_cache(maxsize=4096)
def spaced(identifier: str) -> str:
    """ "turnOffTV" or "turn_off_tv" as plain words."""
    return " ".join(re.split(r"[\W_]+", _HUMP.sub(" ", identifier))).strip().lower()
