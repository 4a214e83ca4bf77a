"""The text that an encoder is given, for a tool and for a pack's sentence."""

import random
import re

from deixis.packs.load import Capability, things
from deixis.route.text import spaced

URL, PATH = "URL", "/path"  # what stands for these in any sentence


def tool_text(name: str, summary: str, server: str = "") -> str:
    text = f"{spaced(name)}: {summary}" if summary else spaced(name)
    return f"{text} ({server})" if server else text


def declared(line: str, server: str = "") -> str:
    """The text for a pack's "name: description" line."""
    name, _, summary = line.partition(":")
    return tool_text(name, summary.strip(), server)


def filled(sentence: str, capability: Capability, language: str, rng: random.Random) -> str:
    """A pack's sentence with values in its placeholders."""
    sections = things(language)

    def value(match: re.Match[str]) -> str:
        field = match.group(1)
        if field == "n":
            return str(rng.choice([2, 3, 5, 10, 15, 20, 25, 30, 40, 50, 60, 75]))
        if field == "room":
            return rng.choice(list(sections["rooms"].values()))[0]
        if field == "name":
            nouns = sections["words"].get(capability.thing, [spaced(capability.thing)])[:2]
            names = sections["names"].get(capability.thing, nouns)
            bare = not any(noun in sentence.lower() for noun in nouns)
            return rng.choice(nouns if bare and rng.random() < 0.5 else names)
        return {"url": URL, "path": PATH}.get(field, field)

    return re.sub(r"\{(\w+)\}", value, sentence)
