"""Values that are taken whole: days and periods, series, long ids, countries."""

from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from route.kit import (
    assert_asks,
    assert_leads,
    assert_no_call,
    assert_proposes,
    call,
    field,
    integer,
    quick,
    server,
    text,
    tool,
)

from deixis.assembly import build_router
from deixis.route.calendar import days_in
from deixis.route.lexicon import shipped_lexicon
from deixis.route.numbers import quantities
from deixis.route.tokens import tokenize
from deixis.table.model import Table
from deixis.table.prose import form

TODAY = date(2027, 3, 5)
WEEK = call("list_deliveries", start_date="2025-06-02", end_date="2025-06-08")


def days(code, sentence):
    found = days_in(sentence, tokenize(sentence), shipped_lexicon().languages[code], TODAY, past=False)
    return [found[places].isoformat() for places in sorted(found, key=lambda places: places.start)]


def amounts(code, sentence):
    lexicon = shipped_lexicon()
    found = quantities(sentence, lexicon.analyse(sentence, code, detect=False), lexicon.languages[code])
    return [(one.value, one.unit) for one in found]


@pytest.mark.parametrize(
    ("code", "sentence", "expected"),
    [
        ("en", "parcels sent on August 9, 2025 please", ["2025-08-09"]),
        ("en", "everything since June 4", ["2026-06-04"]),
        ("en", "everything on June 4", ["2027-06-04"]),
        ("en", "from the 2nd to the 6th of May 2025", ["2025-05-02", "2025-05-06"]),
        ("en", "from December 28 to January 3, 2025", ["2024-12-28", "2025-01-03"]),
        ("en", "between 2025-01-02 and tomorrow", ["2025-01-02", "2027-03-06"]),
        ("fr", "du 1er au 9 avril 2025", ["2025-04-01", "2025-04-09"]),
        ("fr", "du 20 mars au 2 avril 2025", ["2025-03-20", "2025-04-02"]),
        ("fr", "depuis le 03/04/2025", ["2025-04-03"]),
        ("en", "since 03/04/2025", []),
        ("en", "since 04/23/2025", ["2025-04-23"]),
        ("en", "on 2025-02-30", []),
    ],
)
def test_the_days_of_a_sentence(code, sentence, expected):
    assert days(code, sentence) == expected


@quick
@given(st.integers(-9000, 9000), st.integers(0, 300), st.sampled_from([("en", "from", "to"), ("fr", "du", "au")]))
def test_a_period_that_gives_its_year_once_is_read_back(ahead, length, words):
    code, opening, closing = words
    first, last = TODAY + timedelta(ahead), TODAY + timedelta(ahead + length)
    months = shipped_lexicon().languages[code].grammar["calendar"]["months"].split()
    said = f"{opening} {first.day} {months[first.month - 1]} {closing} {last.day} {months[last.month - 1]} {last.year}"
    assert days(code, said) == [first.isoformat(), last.isoformat()]


@quick
@given(st.lists(st.sampled_from(["to", "the", "and", "3", "rd", "0", "9" * 30, ",", "x", "/", "²"]), max_size=8))
def test_no_day_is_found_without_a_month(words):
    assert days("en", " ".join(words)) == []


@quick
@given(st.integers(0, 10**18 - 1))
def test_a_long_number_keeps_every_digit(number):
    assert amounts("en", f"parcel {number}") == [(number, "")]


def test_a_rate_is_one_quantity():
    assert amounts("en", "more than 12 hours a week") == [(12, "hour")]


def test_an_adjective_does_not_part_a_number_from_its_unit():
    assert amounts("fr", "les trois dernières semaines") == [(3, "week")]
    assert amounts("fr", "les trois dernières livraisons") == [(3, "")]


@pytest.mark.parametrize(
    ("name", "description", "expected"),
    [
        ("country", "ISO 3166-1 code", "country"),
        ("market", "For example US or FR", "country"),
        ("country", "Name or two-letter code", ""),
        ("country", "ISO 3166-1 alpha-3", ""),
        ("region", "Such as us-east-1", ""),
        ("country_code", "For dialling, such as +33", ""),
    ],
)
def test_which_parameters_want_a_countrys_code(name, description, expected):
    assert form(name, description) == expected


@pytest.fixture(scope="module")
def depot():
    day = "as YYYY-MM-DD"
    tools = (
        tool("list_deliveries", "List the deliveries of a period.", start_date=text(day), end_date=text(day)),
        tool("track_parcel", "Track a parcel.", parcel_id=integer()),
        tool("reprint_labels", "Reprint the labels of parcels.", parcel_ids=field("array", items=integer())),
        tool("archive_orders", "Archive orders.", order_ids=field("array", items=text())),
        tool("get_postage_rates", "Get the postage rates to a country.", country=text("ISO 3166-1 code, such as DE")),
        tool("list_late_couriers", "List the couriers who are late.", "weeks", weeks=integer("Weeks to look back")),
    )
    return build_router(Table((server("depot", "A parcel depot", *tools),)))


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("liste les livraisons du 2 au 8 juin 2025", WEEK),
        ("list the deliveries from June 2, 2025 to June 8, 2025", WEEK),
        ("track parcel 90071992547409931", call("track_parcel", parcel_id=90071992547409931)),
        ("reprint the labels of parcels 4410, 4417 and 4502", call("reprint_labels", parcel_ids=[4410, 4417, 4502])),
        ("archive orders ord-12, ord-15 and ord-31", call("archive_orders", order_ids=["ord-12", "ord-15", "ord-31"])),
        ("get the postage rates to New Zealand", call("get_postage_rates", country="NZ")),
        ("les tarifs postaux pour l'Espagne", call("get_postage_rates", country="ES")),
    ],
)
def test_a_value_is_taken_whole(depot, sentence, expected):
    assert_leads(depot, sentence, expected)


def test_a_name_that_is_no_country_is_not_sent_as_a_code(depot):
    assert_no_call(depot, "get the postage rates to Narnia")


def test_hours_are_not_rounded_to_weeks(depot):
    assert "weeks" not in depot.decide("list the couriers who are late by 30 hours").ranking[0].args


def test_hundreds_and_seconds_as_they_are_spoken():
    assert amounts("en", "thirty five hundred kelvin") == [(3500, "kelvin")]
    assert amounts("fr", "deux minutes trente") == [(150, "second")]


def test_a_place_that_ends_like_a_country_is_not_that_country(depot):
    assert_no_call(depot, 'get the postage rates to "New Mexico"')


@pytest.mark.parametrize(("answer", "code"), [("Spain", "ES"), ("the Netherlands", "NL")])
def test_an_answer_gives_a_countrys_code_too(depot, answer, code):
    question = assert_asks(depot, "get the postage rates", "get_postage_rates", "country")
    assert_proposes(depot, depot.answer(question, answer), call("get_postage_rates", country=code))
