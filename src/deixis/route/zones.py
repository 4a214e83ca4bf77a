"""Time zones from the names of places."""

from functools import cache
from zoneinfo import available_timezones

from deixis.packs import load
from deixis.packs.replies import LANGUAGES
from deixis.route.text import words
from deixis.route.tokens import Token

_CONTINENTS = ("Africa/", "America/", "Asia/", "Atlantic/", "Australia/", "Europe/", "Indian/", "Pacific/")


@cache
def _places() -> dict[tuple[str, ...], str]:
    zones = sorted((zone for zone in available_timezones() if zone.startswith(_CONTINENTS)), key=len, reverse=True)
    places = {tuple(words(name)): zone for zone in zones for name in (zone, zone.rpartition("/")[2])}
    for language in LANGUAGES:
        for zone, names in load.read(f"{language}/places.toml")["zones"].items():
            places |= {tuple(words(name)): zone for name in load.listed(names)}
    return places


def zones(tokens: list[Token]) -> list[tuple[range, str]]:
    """Each place that a sentence names, with its IANA zone."""
    said, places, found, at = [token.text for token in tokens], _places(), [], 0
    while at < len(said):
        size = next((n for n in (4, 3, 2, 1) if at + n <= len(said) and tuple(said[at : at + n]) in places), 0)
        if size:
            found.append((range(at, at + size), places[tuple(said[at : at + size])]))
        at += size or 1
    return found
