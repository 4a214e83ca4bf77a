import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deixis.notes import words
from deixis.notes.passages import LONGEST_PASSAGE, Shape, leading_date, parse
from deixis.notes.question import read_question
from deixis.packs.replies import LANGUAGES, replies

NOTE = """---
tags: [lab]
owner: Ines
---
# Rack

## Hosts
| Host | Memory |
|:--|--:|
| [[kite|Kite]] | 16 GB |

Before a move:
- park the disks
  - the old one too

```sh
# not a heading
```
This sentence is long enough that an editor wrapped it somewhere in the
middle of a thought.

See also: [[Power]]
"""


def test_a_note_is_cut_into_lines_that_know_their_place():
    passages = parse("lab/Rack.md", NOTE)
    assert [(one.text[:30], one.line, one.shape) for one in passages] == [
        ("owner: Ines", 3, Shape.CODE),
        ("Host: Kite; Memory: 16 GB", 10, Shape.ROW),
        ("Before a move:", 12, Shape.PROSE),
        ("park the disks", 13, Shape.ITEM),
        ("the old one too", 14, Shape.ITEM),
        ("# not a heading", 17, Shape.CODE),
        ("This sentence is long enough t", 19, Shape.PROSE),
    ]
    assert passages[-1].text.endswith("in the middle of a thought.")
    assert passages[-1].heading == "Rack > Hosts"
    assert passages[4].about == "Rack, lab, Before a move:, park the disks"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("log.md", "- **2025-03-09** — new fan"),
        ("log.md", "## 2025-03-09 Sunday\n### Rack\nnew fan"),
        ("log.md", "09/03/2025 : new fan"),
        ("log.md", "| Date | What |\n|-|-|\n| 2025-03-09 | new fan |"),
        ("daily/2025-03-09.md", "new fan"),
    ],
)
def test_an_entry_is_dated_by_its_line_its_heading_or_its_file(name, text):
    assert [one.day for one in parse(name, text)] == ["2025-03-09"]


@pytest.mark.parametrize("text", ["2025-13-40 no such day", "expires on 2025-03-09", "10.20.30.40"])
def test_what_is_no_entry_date(text):
    assert leading_date(text) == ""


PIECES = st.sampled_from(
    ["\n", "\n", "# ", "- ", "|", "|-|", "---", "===", "```", "[[", "]]", "**", "> ", "\x1b[2J", "mot " * 50]
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(PIECES | st.text(max_size=8), max_size=40).map("".join))
def test_any_text_gives_short_harmless_passages_in_order(text):
    passages = parse("note.md", text)
    assert [one.line for one in passages] == sorted(one.line for one in passages)
    for one in passages:
        assert 0 < len(one.text) <= LONGEST_PASSAGE
        assert 1 <= one.line <= text.count("\n") + 1
        assert not {"\x1b", "\n"} & set(one.text + one.heading)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(max_size=60))
def test_any_question_can_lose_any_of_its_terms(text):
    question = read_question(text, "en")
    for term in question.terms:
        assert len(words.split(question.without(term))) < len(words.split(text))


@pytest.mark.parametrize(
    ("text", "language", "expects"),
    [
        ("How often is the lawn cut?", "en", {"frequency"}),
        ("What is the speed when it rains?", "en", {"speed"}),
        ("Why did the price go up?", "en", {"reason"}),
        ("La pompe est où ?", "fr", {"place"}),
        ("Je prends le bleu ou le rouge ?", "fr", set()),
        ("Combien coûte la pompe ?", "fr", {"money"}),
    ],
)
def test_the_kind_of_answer_expected(text, language, expects):
    question = read_question(text, "en")
    assert (question.language, question.expects) == (language, expects)


def test_a_stem_does_not_make_a_port_a_door():
    def meanings(text, code):
        return words.read(text, code)[0].meanings

    assert meanings("portes", "fr") & meanings("door", "en")
    assert not meanings("port", "fr") & meanings("door", "en")


def test_the_languages_have_the_same_keys():
    def keys(code):
        return [
            line.partition(" = ")[0]
            for line in (words.PACKS / code / "notes" / "thesaurus.toml").read_text("utf-8").splitlines()
        ]

    assert keys("en") == keys("fr")
    assert len({frozenset(replies(code, "notes")) for code in LANGUAGES}) == 1
