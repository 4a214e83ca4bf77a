"""Countries' codes from their names."""

import re
from functools import cache

from deixis.packs import load
from deixis.packs.replies import LANGUAGES
from deixis.route.text import words


@cache
def _codes() -> dict[tuple[str, ...], str]:
    return {
        tuple(words(name)): code
        for language in LANGUAGES
        for code, names in load.read(f"{language}/places.toml")["countries"].items()
        for name in load.listed(names)
    }


def country_code(said: str, description: str) -> str:
    """In the letter case of the description's example. A name that is no country's gives nothing."""
    name = tuple(words(said))
    code = _codes().get(name) or _codes().get(name[1:]) or (said if re.fullmatch("[A-Za-z]{2}", said) else "")
    return code.lower() if re.search(r"""['"`(](?:us|fr|gb|uk)\b""", description) else code.upper()
