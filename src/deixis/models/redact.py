"""Secrets out of any text that goes to a model."""

import os
import re
from collections.abc import Iterable

MARK = "[redacted]"
_SHORTEST_KNOWN = 6  # characters; a shorter value would blank ordinary words

_LABEL = (
    r"pass(?:word|wd|phrase|code)s?|pwd|secrets?|tokens?|credentials?|(?:api|access|private|preshared)[ _-]?keys?"
    r"|(?:wi-?fi|wpa2?|licen[cs]e|recovery|encryption)[ _-]key|(?:door|alarm|gate|recovery|safe) codes?"
    r"|(?<![a-z])(?:pass|key|pw|psk|pin|mdp|cl[ée]|clef|login)(?=[\"'*`]{0,3}\s?[:=])|(?<![a-z])(?:psk|pin|mdp)"
    r"|mots? de passe|phrase secr[èe]te|jetons?|digicode|identifiants|authorization"
    r"|cl(?:é|e|ef) (?:d['’])?(?:api|wi-?fi|wpa2?|priv[ée]e|secr[èe]te|de chiffrement|de licence)"
    r"|code (?:secret|d['’]acc[èe]s|de l['’]alarme|du portail|du coffre)"
)
_LABELLED = rf"(?:{_LABEL})(?![^\W_])"
# In each, the group "secret" is what goes.
_PATTERNS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?s:.*?)(?:-----END [A-Z ]{0,40}-----|\Z))",
        r"://[^\s/:@]{0,100}:(?P<secret>[^\s/]{1,200})@",
        r"\b(?:bearer|basic)\s+(?P<secret>(?=[\w.~+/=-]{0,200}[\d=])[\w.~+/=-]{8,})",
        r"\s(?:-u|--user)[ =][^\s:]{1,100}:(?P<secret>\S+)",
        r"\b(?:sshpass|mysql|mariadb|mysqldump)\b[^\n]{0,100}?\s-p ?(?P<secret>\S+)",
        # "password: ...", "the password of the NAS is ...": to the end of the clause, for a passphrase has spaces
        rf"{_LABELLED}[^\n:=.?;]{{0,60}}?(?:[:=]|\s(?:is|was|are|to|est|était|sont|devient|c['’]est)\s)"
        r"\s*(?P<secret>[^\s?][^\n]*?)(?=[.;,]\s|\n|\Z)",
        # "password hunter2", "--token abc", "le mot de passe du NAS, x9!k"
        rf"{_LABELLED}(?:\s+[^\W\d]{{1,20}},?){{0,4}}?,?\s+(?P<secret>[`\"«].{{1,200}}?[`\"»]|(?=\S{{0,99}}[\d!@#$%*])\S{{4,}})",
        rf"--(?:[a-z]{{1,20}}-)?{_LABELLED}\s+(?P<secret>\S+)",
        r"\b(?P<secret>(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|hf|tskey|hvs)[-_.][\w-]{16,}|AKIA[A-Z0-9]{16})",
        r"\b(?P<secret>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|[0-9a-f]{32,})",
        r"(?P<secret>\$(?:2[aby]|[156y]|argon2i?d?)\$\S{10,})",
    )
)
_RANDOM = re.compile(r"[A-Za-z0-9+/_-]{24,}={0,2}")
_SECRET_VARIABLE = re.compile(r"TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|_KEY$|APIKEY", re.IGNORECASE)


def redact(text: str, known: Iterable[str] = ()) -> str:
    """Without the `known` values, those of this process's secret variables, and whatever looks like a secret."""
    own = (value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name))
    for secret in sorted({*known, *own}, key=len, reverse=True):
        if len(secret) >= _SHORTEST_KNOWN:
            text = text.replace(secret, MARK)
    for pattern in _PATTERNS:
        text = pattern.sub(_blanked, text)
    return _RANDOM.sub(lambda match: MARK if _is_random(match[0]) else match[0], text)


def _blanked(match: re.Match[str]) -> str:
    start, end = (place - match.start() for place in match.span("secret"))
    return match[0][:start] + MARK + match[0][end:]


def _is_random(run: str) -> bool:
    """Unlike a path or a long name, a key keeps changing between capitals, small letters and digits."""
    stretches = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", run)
    return any(map(str.isdigit, run)) and sum(map(str.isalnum, run)) < 2.6 * len(stretches) and run.count("-") < 4
