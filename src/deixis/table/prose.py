"""What a description says in prose and the schema does not: each argument's meaning, range and choices."""

import re

LONGEST = 4000  # characters of a description that are read

_SECTION = re.compile(r"^\s*(?:Args|Arguments|Parameters|Params|Returns?|Examples?|Raises|Notes?)\s*:", re.M | re.I)
_NUMBER = r"(-?\d{1,9}(?:\.\d{1,6})?)"
_RANGE = re.compile(
    rf"(?:between|entre) {_NUMBER}\S? (?:and|et) {_NUMBER}"
    rf"|(?<![\w.:/-]){_NUMBER} ?[%K°]?(?: \([^()]{{1,20}}\))? ?(?:-|–|\.\.|to|à|a) ?{_NUMBER}(?![\d:/-])",
    re.I,
)
_OPTION = r"""['"`]?[\w][\w/+.-]{0,29}['"`]?(?: \([^(),]{1,40}\))?"""
_CHOICES = re.compile(
    rf"(?:^|[:(]|(?<= )=(?= )|\b(?:(?:of|be|is|est|vaut|either|parmi|as|like|are|sont)\b|g\.|ex\.)),?\s?"
    rf"({_OPTION}(?:(?:,? (?:or|ou) |, ?| ?\| ?){_OPTION}){{1,60}})"
    r"(?=\s?(?:$|[).(;]|, ?(?:etc|\.\.\.|…)|(?:to|for|pour) ))"
)
_OPEN = re.compile(r"\b(?:e\.g|ex|eg|examples?|exemples?|such as|like|etc|common)\b|\.\.\.|…", re.I)
_REMARK = re.compile(r"\((?:optional|required|str|string)\b[^()]*\)|^(?:optional|required)[.,] ", re.I)
_KINDS = frozenset({"hex", "int", "yyyy-mm-dd", "defaults"})  # a list with one of these is of forms, not of values
_FILLERS = ("etc", "e.g", "ex")
_LEGEND = re.compile(
    r"(?<![\w.-])(\d{1,4}) ?(?:=|for |pour |: ?(?=[A-Za-z])) ?([^\W\d][\w -]{1,29}?)(?= ?(?:[,;).]|or |ou |$))"
)
# The last word of a parameter whose value is the user's own: a list in its description is about it, not of it.
_OWN = re.compile(
    r"(?:^|[_-]|(?<=[a-z])(?=[A-Z]))(?i:(?:file)?(?:name|path)|file|data|text|content|message|title|id|uri|query|since|until)s?$"
)
_COUNTRY_CODE = re.compile(
    r"^(?!.*(?:alpha.?3|3166-2|(?:three|3).letter|\bnames?\b|calling|dial|phone))"
    r".*(?:3166|(?:two|2).letter|alpha.?2|country.?code|(?-i:\b(?:US|GB|FR)\b(?!-)))",
    re.I | re.S,
)


def summary(description: str) -> str:
    """The first sentence."""
    head = _SECTION.split(description[:LONGEST].strip())[0]
    paragraph = " ".join(re.split(r"\n\s*\n", head)[0].split())
    return re.split(r"(?<![eE]\.g)(?<!ex)[.!] (?=[A-ZÀ-Ý])|⚠", paragraph)[0].strip(" .")[:220]


def body(description: str) -> str:
    """All that comes before a docstring's sections, on one line."""
    return " ".join(_SECTION.split(description[:LONGEST])[0].partition("⚠")[0].split())


def argument_notes(description: str, names: list[str]) -> dict[str, str]:
    """What a docstring's "name: text" lines say of these arguments."""
    notes: dict[str, str] = {}
    current, depth = None, 0
    for line in description[:LONGEST].splitlines():
        match = re.match(r"(\s*)(?:[-*] |:param )?`?(\w+)`?(?: ?\([^)]*\))? ?[:–-] +(.*)", line)
        if match and match[2] in names:
            current, depth = match[2], len(match[1])
            notes[current] = match[3]
        elif current and line.strip() and len(line) - len(line.lstrip()) > depth:
            notes[current] += f" {line.strip()}"
        else:
            current = None
    sentences = re.split(r"(?<=[a-z\d)'])\.\s+", " ".join(description[:LONGEST].split()))
    for name in (name for name in names if name not in notes and name.lower() in description[:LONGEST].lower()):
        mention = re.compile(rf"\b{re.escape(name)}`*(?: ?: | = | (?:is|may|can|must|est|vaut|peut) | \()", re.I)
        if sentence := next((sentence[m.start() :] for sentence in sentences if (m := mention.search(sentence))), ""):
            notes[name] = sentence
    return {name: " ".join(text.split()) for name, text in notes.items()}


def bounds(text: str) -> tuple[float, float] | None:
    """The first range in a text, such as "(0-254)" or "between 2 and 30"."""
    for match in _RANGE.finditer(text[:LONGEST]):
        low, high = (float(group) for group in match.groups() if group is not None)
        if low < high:
            return low, high
    return None


def legend(text: str) -> dict[int, str]:
    """What each number stands for, in "0=active, 1=passive"."""
    found = {int(number): label for number, label in _LEGEND.findall(" ".join(text[:LONGEST].split()))}
    return found if len(found) > 1 else {}


def _distinct(pattern: str, text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(pattern, text)))


def choices(text: str, name: str = "") -> tuple[tuple[str, ...], bool]:
    """The options that a parameter's description lists, and whether they are all there is rather than examples."""
    text = _REMARK.sub("", " ".join(text[:LONGEST].split()))
    lists = [
        [option.strip("'\"`.") for option in re.split(r",? (?:or|ou) |, ?| ?\| ?", re.sub(r" \([^()]*\)", "", found))]
        for match in _CHOICES.finditer(text)
        if re.search(r"[,|'\"`]", found := match[1]) or text[: match.start(1)].rstrip().endswith((":", "(", " is"))
    ]
    if len(quoted := _distinct(r"\(['\"]([\w-]+)['\"]\)", text)) > 1:
        lists.append(quoted)
    lists = [one for one in lists if (_KINDS | {name.lower()}).isdisjoint(option.lower() for option in one)]
    options = tuple(option for option in max(lists, key=len, default=[]) if option not in _FILLERS)
    if len(lists) > 1 and _OPEN.search(text):  # examples may come in several lists
        options = tuple(dict.fromkeys(one for part in (options, *lists) for one in part if one not in _FILLERS))
    if not options and len(quoted := _distinct(r"'([a-z][\w-]{0,29})'(?=,)", text)) > 2:
        return tuple(quoted), False  # "'a', 'b', 'c', or a number"
    if not options and len(quoted := _distinct(r"'([a-z][\w-]{0,29})' ?=", text)) > 1:
        return tuple(quoted), False  # "'a' = this, 'b' = that"
    if not options and text.startswith("Whether ") and " or " not in text:
        return ("true", "false"), True
    if re.search(r"\bname or id\b|\bid or name\b", text, re.I) and len(options) == 2:
        return (), False
    if _OWN.search(name) and not re.search(r"\b(?:one of|either|parmi)\b", text, re.I):
        return options if re.search(r"['\"`]", text) or _OPEN.search(text) else (), False
    return options, bool(options) and not _OPEN.search(text)


def form(name: str, text: str) -> str:
    """How a string must be written, from its format and description: "day", "clock", "language", "country" or ""."""
    if re.search(r"natural|relative|human", text[:400], re.I):
        return ""
    if re.match(r"date |.*\b(?:YYYY|AAAA)-MM-(?:DD|JJ)\b(?![T ]?HH)", text[:400], re.I | re.S):
        return "day"
    if name.lower().endswith("date") and re.match(r"(?!.*(?:time|HH|\dT\d)).*\bISO.?8601", text[:400], re.I | re.S):
        return "day"
    if re.match(r"(?!.*(?:YYYY|AAAA|:SS)).*\bHH:MM\b", text[:400], re.I | re.S):
        return "clock"
    if re.search(r"country|region|market", name, re.I) and _COUNTRY_CODE.search(f"{name} {text[:400]}"):
        return "country"
    coded = re.search(r"\bcodes?\b|ISO.?639|['\"(]en['\",)]", f"{name.replace('_', ' ')} {text[:400]}", re.I)
    return "language" if coded and re.search(r"lang(?:uage)?s?(?:_?code)?$", name, re.I) else ""
