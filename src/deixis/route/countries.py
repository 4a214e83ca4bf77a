"""Countries' codes from their names."""

import re
from functools import cache

from deixis.packs import load
from deixis.packs.replies import LANGUAGES
from deixis.route.language import Language
from deixis.route.text import words


@cache
def _codes() -> dict[tuple[str, ...], str]:
    return {
        tuple(words(name)): code
        for language in LANGUAGES
        for code, names in load.read(f"{language}/places.toml")["countries"].items()
        for name in load.listed(names)
    }


def country_code(said: str, description: str, language: Language) -> str:
    """In the letter case of the description's example. A name that is no country's gives nothing."""
    name = tuple(words(said))
    bare = name[1:] if language.small["determiner"].intersection(name[:1]) else name
    code = _codes().get(name) or _codes().get(bare) or (said if re.fullmatch("[A-Za-z]{2}", said) else "")
    return code.lower() if re.search(r"""['"`(](?:us|fr|gb|uk)\b""", description) else code.upper()
