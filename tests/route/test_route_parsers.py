"""Properties of the sentence's parsers: tokens, numbers and names."""

import json
import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from route.kit import kind, quick

from deixis.route.bind.forms import as_object
from deixis.route.lexicon import shipped_lexicon
from deixis.route.names import Names
from deixis.route.read import Reader
from deixis.route.text import fold
from deixis.route.tokens import tokenize

ENGLISH = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
ENGLISH += " seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"
FRENCH = "zéro un deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize"
FRENCH += " dix-sept dix-huit dix-neuf vingt trente quarante cinquante soixante"


def english(number):
    for size, name in ((1000, "thousand"), (100, "hundred")):
        if number >= size:
            rest = number % size
            return f"{english(number // size)} {name}" + (f" {'and ' * (rest < 100)}{english(rest)}" if rest else "")
    if number <= 20:
        return ENGLISH.split()[number]
    return ENGLISH.split()[18 + number // 10] + (f"-{english(number % 10)}" if number % 10 else "")


def french(number):
    for size, name in ((1000, "mille"), (100, "cent")):
        if number >= size:
            times, rest = divmod(number, size)
            return (f"{french(times)} " if times > 1 else "") + name + (f" {french(rest)}" if rest else "")
    if number <= 20:
        return FRENCH.split()[number]
    if number >= 80:
        return "quatre-vingts" if number == 80 else f"quatre-vingt-{french(number - 80)}"
    tens = min(number // 10, 6)
    rest = number - 10 * tens
    return FRENCH.split()[18 + tens] + (f"{' et ' if rest in (1, 11) else '-'}{french(rest)}" if rest else "")


SPELL = {"en": english, "fr": french}
LEVEL = {"en": "set the level to {}", "fr": "règle le niveau à {}"}
languages = pytest.mark.parametrize("code", ["en", "fr"])


def read(sentence, code, *names):
    lexicon = shipped_lexicon()
    inventory = [kind("vm", "*", *names)] if names else []
    return Reader(lexicon, Names(inventory, lexicon)).read(sentence, language=lexicon.languages[code])


def values(said, code):
    return [quantity.value for quantity in read(LEVEL[code].format(said), code).quantities]


def named(sentence, code, *names):
    return [item.value for mention in read(sentence, code, *names).mentions for item in mention.items]


@quick
@given(st.text(max_size=80) | st.text("aé1 -_/.:@'’\"«»%,?~\\", max_size=40))
def test_tokens_are_ordered_slices_that_lose_no_letter_or_digit(text):
    tokens = tokenize(text)
    assert all(0 <= token.start < token.end <= len(text) for token in tokens)
    assert all(one.end <= other.start and one.chunk <= other.chunk for one, other in pairwise(tokens))
    covered = {at for token in tokens for at in range(token.start, token.end)}
    assert covered >= {at for at, char in enumerate(text) if char.isalpha() or char in "0123456789"}


@quick
@given(st.text("abcéèêàçùïôœ '-1", max_size=30))
def test_case_and_unicode_form_do_not_change_the_words(text):
    def said(text):
        return [(fold(token.text), token.kind, token.chunk) for token in tokenize(text)]

    assert said(text) == said(text.upper()) == said(unicodedata.normalize("NFD", text))
    assert said(text) == said(text.replace("'", "’"))


@quick
@given(
    st.sampled_from([("url", "https://example.org/{}"), ("path", "/srv/{}"), ("path", "~/{}"), ("quote", "{} ?")]),
    st.text("aZé09_-", min_size=1, max_size=12),
    st.sampled_from(["", ".", ", thanks", " ?"]),
)
def test_a_url_a_path_or_a_quotation_is_one_untouched_token(shape, name, ending):
    sort, value = shape[0], shape[1].format(name)
    token = tokenize(f"open « {value} »{ending}" if sort == "quote" else f"open {value}{ending}")[1]
    assert (token.kind, token.text) == (sort, value)


@languages
def test_every_number_to_two_hundred_is_read_in_words(code):
    assert [number for number in range(201) if values(SPELL[code](number), code) != [number]] == []


@languages
@quick
@given(number=st.integers(0, 999_999), hyphen=st.sampled_from("- "))
def test_words_and_digits_agree(code, number, hyphen):
    assert values(SPELL[code](number).replace("-", hyphen), code) == values(number, code) == [number]


@pytest.mark.parametrize(("code", "half", "point"), [("en", "and a half", "."), ("fr", "et demi", ",")])
@quick
@given(number=st.integers(2, 999))
def test_halves_agree(code, half, point, number):
    assert values(f"{SPELL[code](number)} {half}", code) == values(f"{number}{point}5", code) == [number + 0.5]


@pytest.mark.parametrize(("code", "point"), [("en", "point"), ("fr", "virgule")])
@quick
@given(whole=st.integers(0, 99), zeros=st.integers(0, 1), digit=st.integers(1, 9))
def test_decimals_agree(code, point, whole, zeros, digit):
    spell, written = SPELL[code], f"{whole}.{'0' * zeros}{digit}"
    said = " ".join([spell(whole), point, *[spell(0)] * zeros, spell(digit)])
    assert values(said, code) == values(written, code) == [float(written)]


@pytest.mark.parametrize(("code", "minus"), [("en", "minus"), ("fr", "moins")])
@quick
@given(number=st.integers(2, 999))
def test_negatives_agree(code, minus, number):
    assert values(f"{minus} {SPELL[code](number)}", code) == values(-number, code) == [-number]


STEMS = st.sampled_from(["node", "worker", "pg", "frontend", "k"])


@languages
@quick
@given(stem=STEMS, joint=st.sampled_from(["", "-", "_"]), number=st.integers(0, 999))
def test_the_digits_of_a_name_are_no_quantity(code, stem, joint, number):
    assert values(f"{stem}{joint}{number}", code) == []


def spellings(stem, number, code):
    words = SPELL[code](number)
    dictated = f"{SPELL[code](0)} {words}" if number < 10 else words
    return [f"{stem}-{number:02}", f"{stem.upper()}_{number:02}", f"{stem}{number}", f"{stem} {dictated}"]


@languages
@quick
@given(stem=STEMS, numbers=st.lists(st.integers(1, 99), min_size=1, max_size=4, unique=True))
def test_a_numbered_name_is_found_however_it_is_written(code, stem, numbers):
    names = [f"{stem}-{number:02}" for number in numbers]
    for said in spellings(stem, numbers[0], code):
        assert named(f"stop {said}", code, *names) == names[:1], said


@languages
@quick
@given(stem=STEMS, numbers=st.lists(st.integers(1, 99), min_size=2, max_size=4, unique=True))
def test_a_digit_is_never_a_typo(code, stem, numbers):
    names = [f"{stem}-{number:02}" for number in numbers[1:]]
    for said in spellings(stem, numbers[0], code):
        assert named(f"stop {said}", code, *names) == [], said


@pytest.mark.parametrize(
    ("code", "said", "name"), [("en", "node twenty one", "node-20"), ("fr", "node dix-sept", "node-10")]
)
def test_a_name_does_not_end_in_the_middle_of_a_number(code, said, name):
    assert named(f"stop {said}", code, name) == []


@quick
@given(names=st.lists(st.text(max_size=20), min_size=1, max_size=4), sentence=st.text(max_size=40))
def test_any_inventory_can_be_searched(names, sentence):
    assert set(named(f"{sentence} {names[0]}", "en", *names)) <= set(names)


def test_an_idiom_holds_no_number():
    assert read("quoi de neuf sur le forum", "fr").quantities == []
    assert values("neuf", "fr") == [9]


@quick
@given(
    st.dictionaries(
        st.text("abé ", max_size=4), st.integers() | st.dictionaries(st.just("k"), st.text("x, :")), min_size=1
    )
)
def test_a_json_object_is_one_token(value):
    assert [as_object(token.text) for token in tokenize(f"store {json.dumps(value)} here")] == [None, value, None]
