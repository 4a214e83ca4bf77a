"""Values that a tool wants in a form of its own: days, language codes, cents and numbered options."""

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
from deixis.route.calendar import day_of
from deixis.route.decision import Context, Propose
from deixis.route.lexicon import shipped_lexicon
from deixis.route.tokens import tokenize
from deixis.table.model import Table
from deixis.table.params import parameters

FRIDAY = date(2027, 3, 5)
SERIAL = "7c1e55aa-90b2-4d13-8f00-3be1c0ffee42"
INN = Table(
    (
        server(
            "inn",
            "A guest house",
            tool("list_arrivals", "List the guests who arrive on a day.", day=text("In YYYY-MM-DD format")),
            tool("print_menu", "Print the menu.", language=text("Language code, such as 'en'")),
            tool("refund_deposit", "Refund a deposit.", booking_id=text(), amount=integer("The amount in cents")),
            tool("set_sauna_mode", "Set the sauna's mode.", mode=integer("0=dry, 1=steam, 2=infrared")),
            tool("get_booking", "Show a booking.", booking_id=text()),
        ),
    )
)


@pytest.fixture(scope="module")
def inn():
    return build_router(INN)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("list the arrivals on 14 July 2031", call("list_arrivals", day="2031-07-14")),
        ("liste les arrivées du 1er août 2031", call("list_arrivals", day="2031-08-01")),
        ("print the menu in Italian", call("print_menu", language="it")),
        ("imprime le menu en allemand", call("print_menu", language="de")),
        ("refund 12.50 euros of the deposit of booking bk-77", call("refund_deposit", booking_id="bk-77", amount=1250)),
        ("refund $40 of the deposit of booking bk-77", call("refund_deposit", booking_id="bk-77", amount=4000)),
        ("set the sauna mode to steam", call("set_sauna_mode", mode=1)),
        (f"show booking {SERIAL}", call("get_booking", booking_id=SERIAL)),
    ],
)
def test_a_value_takes_the_form_that_the_tool_asks_for(inn, sentence, expected):
    assert_leads(inn, sentence, expected)


def test_words_that_name_no_day_are_not_sent_as_one(inn):
    assert_no_call(inn, "list the arrivals around Easter")


def test_an_answer_takes_that_form_too(inn):
    question = assert_asks(inn, "list the arrivals", "list_arrivals", "day")
    assert_proposes(inn, inn.answer(question, "2 May 2031"), call("list_arrivals", day="2031-05-02"))
    question = assert_asks(inn, "set the sauna mode", "set_sauna_mode", "mode")
    assert question.choices == ("dry", "steam", "infrared")
    assert_proposes(inn, inn.answer(question, "infrared"), call("set_sauna_mode", mode=2))


@pytest.mark.parametrize(
    ("code", "words", "past", "expected"),
    [
        ("en", "the day after tomorrow", False, date(2027, 3, 7)),
        ("fr", "aujourd’hui", False, FRIDAY),
        ("en", "Friday", False, date(2027, 3, 12)),
        ("fr", "mardi", True, date(2027, 3, 2)),
        ("en", "March 3rd", False, date(2028, 3, 3)),
        ("fr", "le 29 février", True, date(2024, 2, 29)),
        ("en", "31 April 2027", False, None),
        ("en", "03/04/2027", False, None),
        ("fr", "mars 2027", False, None),
    ],
)
def test_days(code, words, past, expected):
    assert day_of(words, shipped_lexicon().languages[code], FRIDAY, past) == expected


@quick
@given(st.integers(-9000, 9000).map(lambda days: FRIDAY + timedelta(days)), st.sampled_from(["en", "fr"]))
def test_any_day_written_in_full_is_read_back(day, code):
    language = shipped_lexicon().languages[code]
    month = language.grammar["calendar"]["months"].split()[day.month - 1]
    assert day_of(f"{day.day} {month} {day.year}", language, FRIDAY) == day


@quick
@given(st.lists(st.sampled_from(["may", "monday", "0", "31", "9" * 30, "²", "the", "x"]), max_size=4).map(" ".join))
def test_no_day_is_made_up(words):
    assert day_of(words, shipped_lexicon().languages["en"], FRIDAY) is None or {"may", "monday"} & set(words.split())


def test_a_long_identifier_is_one_token():
    assert [token.text for token in tokenize(f"{SERIAL} 4f9a01bc77d2e3 web01")][:3] == [SERIAL, "4f9a01bc77d2e3", "web"]


@pytest.mark.parametrize("sentence", ["set the strip to rgb 90, 30, 220", "set the strip to blue 220 red 90 green 30"])
def test_three_numbers_are_a_colours_channels(sentence):
    channels = {name: integer(minimum=0, maximum=255) for name in ("red", "green", "blue")}
    router = build_router(
        Table((server("strip", "LED strip", tool("set_rgb", "Set the strip's colour.", **channels)),))
    )
    assert_leads(router, sentence, call("set_rgb", red=90, green=30, blue=220))


def test_sudo_needs_that_very_word():
    run = tool("run_command", "Run a shell command.", "sudo", command=text("The command"), sudo=field("boolean"))
    router = build_router(Table((server("shell", "A shell", run),)))
    assert not router.decide('run "uptime" like df').ranking[0].args.get("sudo")
    assert router.decide('run "uptime" with sudo').ranking[0].args["sudo"] is True


@pytest.fixture(scope="module")
def workshop():
    either = {"anyOf": [{"type": kind} for kind in ("boolean", "string", "integer")]}
    tools = (
        tool("close_panel", "Close a panel.", panel=text("The panel's id, such as %12")),
        tool("build_image", "Build an image.", "no_cache", image=text("The image"), no_cache=field("boolean")),
        tool("create_board", "Create a board.", "private", name=text("Its name"), private=either),
        tool("list_visits", "List the visits.", start_date=text("First date (ISO 8601)")),
        tool("ban_address", "Ban an address.", address=text("Address, CIDR, range (a-b) or a hostname.")),
        tool("stamp_logo", "Put a logo on a report.", report_path=text(), image_path=text()),
        tool("list_jobs", "List the jobs.", "state", state=text("'open'=not done, 'failed'=went wrong")),
        tool("list_tickets", "List the tickets.", "archived", archived=field("boolean", "Include archived ones")),
        tool("list_tags", "List a repository's tags.", project_key=text(), repo_name=text()),
        tool("list_forks", "List a repository's forks.", namespace=text(), repository=text()),
        tool("archive_board", "Archive a board.", board_id=text()),
        tool(
            "slice_model", "Slice a 3D model.", work_path=text("The job's directory"), model_path=text("An .stl file")
        ),
        tool("print_label", "Print a label.", layout_path=text(), records_path=text()),
    )
    return build_router(Table((server("workshop", "A workshop", *tools),)))


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("close panel %7", call("close_panel", panel="%7")),
        ("build the image webapp without the cache", call("build_image", image="webapp", no_cache=True)),
        ('create a private board named "Garden"', call("create_board", name="Garden", private=True)),
        ("list the visits from 4 May 2026", call("list_visits", start_date="2026-05-04")),
        ("ban the address 192.0.2.7", call("ban_address", address="192.0.2.7")),
        (
            "stamp the logo crest.png on annual.pdf",
            call("stamp_logo", report_path="annual.pdf", image_path="crest.png"),
        ),
        ("list the failed jobs", call("list_jobs", state="failed")),
        ("list the tags of FARM/barn", call("list_tags", project_key="FARM", repo_name="barn")),
        ("list the forks of farm/barn", call("list_forks", namespace="farm", repository="barn")),
        ("slice hinge.stl in /srv/prints", call("slice_model", work_path="/srv/prints", model_path="hinge.stl")),
    ],
)
def test_forms_that_real_servers_use(workshop, sentence, expected):
    assert_leads(workshop, sentence, expected)


@pytest.mark.parametrize(
    "sentence", ["list the tickets without the archived ones", "liste les tickets sans les archivés"]
)
def test_a_flag_that_is_refused_is_not_set(workshop, sentence):
    decision = workshop.decide(sentence)
    assert decision.ranking[0].tool == "workshop.list_tickets"
    assert not (isinstance(decision, Propose) and decision.steps[0].args.get("archived"))


@pytest.mark.parametrize(
    ("sentence", "effect"),
    [("remove the rainbow effect", "none"), ("enlève l'effet rainbow", "none"), ("set the rainbow effect", "rainbow")],
)
def test_removing_an_option_does_not_set_it(sentence, effect):
    only = tool("set_effect", "Set the strip's effect.", effect=text(enum=["none", "rainbow", "candle"]))
    assert build_router(Table((server("strip", "LED strip", only),))).decide(sentence).ranking[0].args == {
        "effect": effect
    }


@pytest.mark.parametrize(
    ("sentence", "plain"),
    [
        ("turn the volume up to 30", "set the volume to 30"),
        ("baisse le son à 12", "règle le son à 12"),
        ("turn the volume up by 3", "turn the volume up by 3"),
    ],
)
def test_the_encoders_read_a_rise_to_a_level_as_a_setting(inn, sentence, plain):
    assert inn.index.reader.read(sentence).plain.split() == plain.split()


@pytest.mark.parametrize("answer", ["on 2 May 2031", "the 2nd of May 2031.", "le 2 mai 2031"])
def test_a_day_in_an_answer_may_have_small_words_around_it(inn, answer):
    question = assert_asks(inn, "list the arrivals", "list_arrivals", "day")
    assert_proposes(inn, inn.answer(question, answer), call("list_arrivals", day="2031-05-02"))


def test_files_of_two_types_are_not_dealt_by_their_order_alone(workshop):
    index = workshop.index
    reading = index.reader.read("print a label for jars.csv with round.svg")
    assert not index.evidence(index.columns["workshop.print_label"][0], reading, Context(), costly=False).draft.values


@pytest.mark.parametrize("sentence", ["désarchive le board b-207", "unarchive the board b-207"])
def test_a_verb_with_a_reversing_prefix_is_not_that_verb(workshop, sentence):
    assert_no_call(workshop, sentence)


@pytest.mark.parametrize(
    ("router", "sentence", "expected"),
    [
        ("rack", "on app-01 run ls -la .", call("run_command", name="app-01", command="ls -la .")),
        ("rack", "on app-01 run ls -la.", call("run_command", name="app-01", command="ls -la")),
        ("office", "search the wiki for notepad++", call("search_wiki", query="notepad++")),
    ],
    indirect=["router"],
)
def test_a_value_keeps_its_last_signs(router, sentence, expected):
    assert_leads(router, sentence, expected)


@pytest.mark.parametrize(
    ("sentence", "name", "parameter"),
    [
        ("make the speaker a bit louder", "set_volume", "level"),
        ("baisse un peu le volume de l'enceinte", "set_volume", "level"),
    ],
)
def test_a_direction_asks_for_the_level_when_no_tool_moves_it(house, sentence, name, parameter):
    question = assert_asks(house, sentence, name, parameter)
    assert_proposes(house, house.answer(question, "40%"), call(name, level=0.4))


@pytest.mark.parametrize("sentence", ["turn the speaker up 10", "turn the speaker's volume up by 10"])
def test_a_step_is_never_taken_for_that_level(house, sentence):
    assert_no_call(house, sentence)


@pytest.mark.parametrize(
    ("description", "own"),
    [("Paint a wall (``finish`` = matt|gloss).", ""), ("Paint a wall.", "Optional. 'matt' or 'gloss' to choose.")],
)
def test_options_in_passing_are_options(description, own):
    (finish,) = parameters(tool("paint", description, "finish", finish=text(own)))
    assert finish.options == ("matt", "gloss")


def test_a_magnet_link_is_one_url(office):
    link = "magnet:?xt=urn:btih:0a1b2c3d4e5f&dn=disc.iso"
    assert_leads(office, f"fetch the url {link}", call("fetch_url", url=link))
