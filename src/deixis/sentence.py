"""What counts as a sentence."""

import unicodedata

from deixis.errors import DeixisError
from deixis.route.decision import LONGEST_SENTENCE


def checked(text: str) -> str:
    """The sentence in one normal form. Raises DeixisError if it is empty or too long."""
    if len(text) > LONGEST_SENTENCE:
        raise DeixisError(f"the sentence is longer than the limit of {LONGEST_SENTENCE} characters")
    if not text.strip():
        raise DeixisError("the sentence is empty")
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode().strip())
