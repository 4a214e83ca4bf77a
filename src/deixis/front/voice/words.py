"""Text on its way from and to speech: priming, phantom transcripts, the wake phrase, and replies to read aloud."""

import re
import textwrap
from collections.abc import Sequence
from itertools import zip_longest

from rapidfuzz import fuzz

from deixis.packs.replies import LANGUAGES, say
from deixis.reply import Outcome, Reply
from deixis.route.answers import consent
from deixis.route.lexicon import shipped_lexicon
from deixis.route.text import fold, spaced, words
from deixis.table.model import Table

MOST_NAMES = 200
LONGEST_NAME = 40  # characters
WAKE_LIKENESS = 85  # out of 100
MOST_ROWS = 6  # read aloud
LONGEST_SPOKEN = 500  # characters


def agreement(text: str) -> bool | None:
    return consent(text, shipped_lexicon())


def names_of(table: Table) -> list[str]:
    """The inventory's names. Only the first fit in Whisper's prompt, so the kinds take turns."""
    kinds = [[name for item in kind.items[:MOST_NAMES] for name in item.names] for kind in table.inventory]
    names = (name for turn in zip_longest(*kinds) for name in turn if name)
    return [*dict.fromkeys(name for name in names if len(name) <= LONGEST_NAME and name.isprintable())][:MOST_NAMES]


def _listed(key: str) -> list[str]:
    return [line for language in LANGUAGES for line in say(language, f"voice.{key}").splitlines()]


def is_phantom(text: str) -> bool:
    """Whether this is what Whisper writes for noise: credits, a sign-off, a [caption], a loop, or its own prompt."""
    said = words(text)
    if not said or re.fullmatch(r"\W*[\[(*♪].*[\])*♪]\W*", text):
        return True
    if len(said) >= 8 and len(set(said)) <= len(said) / 3:
        return True
    plain = " ".join(said)
    if len(said) >= 4 and any(plain in " ".join(words(primer)) for primer in _listed("primer")):
        return True
    return any(re.search(pattern, plain) for pattern in _listed("phantoms"))


def after_wake(text: str, phrases: Sequence[str]) -> str | None:
    """What follows the wake phrase that opens the text, a greeting aside. None if it opens otherwise."""
    found = list(re.finditer(r"[^\W_]+", text))[:8]
    said = [fold(word[0]) for word in found]
    starts = (0, 1) if said and said[0] in " ".join(_listed("greetings")).split() else (0,)
    spans = [
        (fuzz.ratio(_sound("".join(said[start:end])), _sound("".join(words(phrase)))), -end)
        for phrase in phrases
        for start in starts
        for end in range(start + 1, len(said) + 1)
    ]
    likeness, end = max(spans, default=(0, 0))
    if likeness < WAKE_LIKENESS:
        return None
    rest = text[found[-end - 1].end() :].lstrip(" ,.;:!?…-—")
    # A loose match must not swallow a word that refuses.
    swallowed = [word for word in said[:-end] if not any(word in words(phrase) for phrase in phrases)]
    return None if any(len(word) > 1 and agreement(word) is False for word in swallowed) else rest


def _sound(letters: str) -> str:
    """A spelling in which the vowels that accents blur are alike."""
    return re.sub(r"[aeiy]+", "e", re.sub(r"[ck]+s", "x", letters))


def spoken(reply: Reply, wake: str = "") -> str:
    """A reply as it is read aloud. With `wake`, a confirmation asks for that phrase."""
    language = reply.language
    if reply.confirmation:  # never shortened, and it ends on "no" in case its echo is heard
        closing = say(language, "voice.confirm_wake", wake=wake) if wake else say(language, "voice.confirm")
        return _plain([*reply.text.splitlines()[:-1], closing])
    lines = reply.text.splitlines()
    if reply.outcome is Outcome.ASK:
        return _plain(lines)
    for grid in reply.grids:
        lines += [", ".join(filter(None, row[:2])) for row in grid.rows[:MOST_ROWS]]
        if grid.rows[MOST_ROWS:]:
            lines.append(say(language, "voice.more", count=len(grid.rows) - MOST_ROWS))
    return textwrap.shorten(_plain(lines), LONGEST_SPOKEN, placeholder=f"… {say(language, 'voice.on_screen')}")


def _plain(lines: Sequence[str]) -> str:
    """Calls and identifiers as words, and each line as a sentence."""
    sentences = []
    for line in lines:
        line = re.sub(r"\b[\w-]+\.([^\W\d]\w*)\((.*)\)", lambda call: f"{spaced(call[1])}, {call[2]}", line)
        line = re.sub(r"\b[\w-]+\.([a-z]+_\w+)\b", r"\1", line)
        if line := " ".join(re.sub(r'[_="`#*{}\[\]]', " ", line).split()).replace(" ,", ",").strip(","):
            sentences.append(line if line[-1] in ".?!:…" else f"{line}.")
    return " ".join(sentences)
