"""Each kind of value, from the user's words to the argument that its schema wants."""

from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from route.kit import (
    assert_abstains,
    assert_asks,
    assert_calls,
    assert_leads,
    assert_no_call,
    call,
    cases,
    integer,
    server,
    shown,
    text,
    tool,
)

from deixis.assembly import build_router
from deixis.route.decision import Propose, Reason
from deixis.table.model import Risk, Table


@cases(
    ("demo", "set the amplifier's volume to forty-two", call("set_amplifier_volume", volume=42)),
    ("demo", "règle le volume de l'ampli à soixante-douze", call("set_amplifier_volume", volume=72)),
    ("demo", "règle le volume de l'ampli à nonante-trois", call("set_amplifier_volume", volume=93)),
    ("demo", "switch the TV to channel two hundred and six", call("set_tv_channel", channel=206)),
    ("house", "règle le thermostat à dix-sept et demi", call("set_temperature", temperature=17.5)),
    ("house", "règle le thermostat à 20,5 degrés", call("set_temperature", temperature=20.5)),
    ("house", "set the thermostat to twenty one point five", call("set_temperature", temperature=21.5)),
    ("rack", "keep fourteen backups", call("set_retention", count=14)),
)
def test_numbers(router, sentence, expected):
    assert_calls(router, sentence, expected)


@pytest.mark.parametrize("sentence", ["set the memory of app-10", "change la mémoire de la VM app-10"])
def test_a_digit_inside_a_name_is_no_value(rack, sentence):
    assert assert_asks(rack, sentence, "set_vm_memory", "memory").candidate.args == {"name": "app-10"}


def test_an_article_is_no_value(demo):
    assert_asks(demo, "mets une chaîne sur la télé", "set_tv_channel", "channel")


@pytest.mark.parametrize("sentence", ["turn on the desk lamp at 20%", "allume la véranda à 20 %"])
def test_an_order_with_a_level_keeps_the_level(house, sentence):
    decision = house.decide(sentence)
    assert isinstance(decision, Propose), shown(decision)
    assert [step.args.get("brightness") for step in decision.steps] == [51]


@cases(
    ("house", "set the desk lamp's brightness to 60%", call("set_brightness", light="Desk lamp", brightness=153)),
    ("house", "luminosité de la véranda à cent pour cent", call("set_brightness", light="Véranda", brightness=255)),
    ("house", "set the speaker's volume to 35 percent", call("set_volume", level=0.35)),
    ("house", "règle le volume de l'enceinte à 70 %", call("set_volume", level=0.7)),
    ("demo", "set the office brightness to 60%", call("set_light_brightness", light="office", brightness=60)),
)
def test_a_percentage_takes_the_scale_of_the_tool(router, sentence, expected):
    assert_calls(router, sentence, expected)


@pytest.mark.parametrize(
    ("name", "low", "high", "said"), [("level", 50, 100, 80), ("percent", 25, 400, 80), ("percent", 25, 400, 150)]
)
def test_a_percentage_is_not_rescaled_for_a_tool_that_takes_one(name, low, high, said):
    zoom = tool("set_zoom", "Set the zoom.", **{name: integer(minimum=low, maximum=high)})
    router = build_router(Table((server("viewer", "", zoom),)))
    assert_calls(router, f"set the zoom to {said}%", call("set_zoom", **{name: said}))
    assert_no_call(router, "set the zoom to 10%")


def test_a_scale_may_be_given_in_prose_and_an_unknown_one_is_not_guessed():
    def dimmer(level):
        return build_router(Table((server("led", "", tool("set_brightness", "Set the brightness.", value=level)),)))

    assert_calls(dimmer(integer("From 0 to 1000")), "set the brightness to 30%", call("set_brightness", value=300))
    assert_no_call(dimmer(integer("Raw value of the driver's register")), "set the brightness to 30%")


@pytest.mark.parametrize(
    ("router", "sentence"),
    [
        ("demo", "set the amplifier's volume to 140"),
        ("demo", "règle la luminosité du bureau à 180 %"),
        ("house", "set the thermostat to 45 degrees"),
        ("house", "règle le thermostat à moins dix degrés"),
        ("house", "set the desk lamp's brightness to 120%"),
    ],
    indirect=["router"],
)
def test_a_value_out_of_range_is_refused_and_not_clamped(router, sentence):
    assert assert_abstains(router, sentence, Reason.OUT_OF_RANGE).detail


@cases(
    ("demo", "raise the amplifier's volume by 8", call("increase_amplifier_volume", step=8)),
    ("demo", "raise the amplifier's volume to 8", call("set_amplifier_volume", volume=8)),
    ("demo", "baisse le volume de l'ampli de douze", call("decrease_amplifier_volume", step=12)),
    ("demo", "baisse le volume de l'ampli à douze", call("set_amplifier_volume", volume=12)),
    ("demo", "lower the amplifier's volume", call("decrease_amplifier_volume")),
)
def test_by_is_a_step_and_to_is_a_level(router, sentence, expected):
    assert_calls(router, sentence, expected)


@pytest.mark.parametrize(
    "sentence",
    [
        "raise the thermostat by 6 degrees",
        "lower the speaker's volume by 10%",
        "make it 6 degrees warmer",
        "augmente le thermostat de 6 degrés",
        "baisse la luminosité de la véranda de 20 %",
    ],
)
def test_a_step_is_never_sent_as_a_level(house, sentence):
    assert_no_call(house, sentence)


@cases(
    ("rack", "set the memory of grafana to 6 GB", call("set_vm_memory", name="Grafana", memory=6144)),
    ("rack", "règle la mémoire de app-01 à deux gigas", call("set_vm_memory", name="app-01", memory=2048)),
    ("rack", "set the memory of app-10 to 768 MB", call("set_vm_memory", name="app-10", memory=768)),
    ("office", "start a timer for seven minutes", call("start_timer", seconds=420)),
    ("office", "start a timer for 2 minutes and 15 seconds", call("start_timer", seconds=135)),
    ("office", "lance un minuteur d'une heure et demie", call("start_timer", seconds=5400)),
    ("office", "lance un minuteur de trois quarts d'heure", call("start_timer", seconds=2700)),
)
def test_units_and_durations(router, sentence, expected):
    assert_calls(router, sentence, expected)


@cases(
    ("demo", "make the office light green", call("set_light_color", light="office", color="green")),
    ("demo", "mets la terrasse en jaune", call("set_light_color", light="porch", color="yellow")),
    ("house", "mets la véranda en bleu", call("set_color", light="Véranda", red=0, green=0, blue=255)),
    ("house", "set the desk lamp to red", call("set_color", light="Desk lamp", red=255, green=0, blue=0)),
    ("office", "set the background color to green", call("set_background_color", color="#00FF00")),
    ("office", "set the background color to #33aa77", call("set_background_color", color="#33aa77")),
)
def test_colours(router, sentence, expected):
    assert_calls(router, sentence, expected)


@cases(
    ("demo", "switch the amplifier's input to turntable", call("select_amplifier_input", input="turntable")),
    ("demo", "passe l'ampli sur l'entrée Bluetooth", call("select_amplifier_input", input="bluetooth")),
    ("house", "set the heating mode to away", call("set_heating_mode", mode="away")),
    ("house", "règle le chauffage sur le mode confort", call("set_heating_mode", mode="comfort")),
    ("house", "set the fan speed to medium", call("set_fan_speed", speed="medium")),
    ("house", "règle la vitesse du ventilateur sur faible", call("set_fan_speed", speed="low")),
)
def test_enums_from_the_schema_or_from_prose(router, sentence, expected):
    assert_calls(router, sentence, expected)


@pytest.mark.parametrize("sentence", ["set the heating mode to volcano", "règle la vitesse du ventilateur sur ouragan"])
def test_a_word_outside_the_options_is_not_sent(house, sentence):
    assert_no_call(house, sentence)


@cases(
    ("house", "enable shuffle on the speaker", call("set_shuffle", enabled=True)),
    ("house", "disable shuffle on the speaker", call("set_shuffle", enabled=False)),
    ("house", "active la lecture aléatoire de l'enceinte", call("set_shuffle", enabled=True)),
)
def test_booleans(router, sentence, expected):
    assert_calls(router, sentence, expected)


@pytest.mark.parametrize(
    ("sentence", "zone"),
    [
        ("what time is it in Nairobi", "Africa/Nairobi"),
        ("what's the time in buenos aires?", "America/Argentina/Buenos_Aires"),
        ("current time in Europe/Oslo", "Europe/Oslo"),
        ("quelle heure est-il à Varsovie ?", "Europe/Warsaw"),
        ("il est quelle heure à São Paulo", "America/Sao_Paulo"),
    ],
)
def test_a_time_zone_from_a_city(office, sentence, zone):
    decision = office.decide(sentence)
    assert isinstance(decision, Propose), shown(decision)
    found = decision.steps[0].args["timezone"]  # a zone may have several names
    assert found.rpartition("/")[2] == zone.rpartition("/")[2]
    assert ZoneInfo(found).utcoffset(datetime.now(UTC)) == ZoneInfo(zone).utcoffset(datetime.now(UTC))


def test_an_unknown_city_gets_no_zone(office):
    assert_no_call(office, "what time is it in Zorglubville")


@cases(
    ("office", "fetch https://example.org/A_b?x=1&y=Two.", call("fetch_url", url="https://example.org/A_b?x=1&y=Two")),
    ("office", "récupère la page https://example.org/Été", call("fetch_url", url="https://example.org/Été")),
    ("office", "read the file /srv/Do-Not-Delete/v2.md", call("read_file", path="/srv/Do-Not-Delete/v2.md")),
    ("office", "lis le fichier ~/Écoles/Noël.txt", call("read_file", path="~/Écoles/Noël.txt")),
    ("office", 'read the file "My Papers/tax 2031.txt"', call("read_file", path="My Papers/tax 2031.txt")),
    ("office", r"read the file C:\Users\Kim\plan.txt", call("read_file", path=r"C:\Users\Kim\plan.txt")),
)
def test_urls_and_paths_are_left_untouched(router, sentence, expected):
    assert_calls(router, sentence, expected)


@pytest.mark.parametrize(
    "sentence",
    [
        "move /srv/in/a.csv to /srv/out/b.csv",
        "move to /srv/out/b.csv the file /srv/in/a.csv",
        "déplace /srv/in/a.csv vers /srv/out/b.csv",
        "renomme /srv/in/a.csv en /srv/out/b.csv",
    ],
)
def test_source_and_destination(office, sentence):
    assert_calls(office, sentence, call("move_file", source="/srv/in/a.csv", destination="/srv/out/b.csv"))


@pytest.mark.parametrize("sentence", ["clone app-01 as app-02", "clone app-01 en app-02"])
def test_a_new_name_need_not_be_in_the_inventory(rack, sentence):
    assert_calls(rack, sentence, call("clone_vm", name="app-01", new_name="app-02"))


@cases(
    ("office", "delete /tmp/a.log and /tmp/b.log", call("delete_files", paths=["/tmp/a.log", "/tmp/b.log"])),
    ("office", "supprime le fichier /tmp/a.log", call("delete_files", paths=["/tmp/a.log"])),
    ("office", "add leeks, tofu and rye to the shopping list", call("add_items", items=["leeks", "tofu", "rye"])),
    ("office", "ajoute navets et cumin à la liste de courses", call("add_items", items=["navets", "cumin"])),
)
def test_lists(router, sentence, expected):
    assert_calls(router, sentence, expected)


@cases(
    ("office", "envoie la notification « Dîner à 20 h »", call("send_notification", message="Dîner à 20 h")),
    ("office", "send a notification: delete /tmp/a.log", call("send_notification", message="delete /tmp/a.log")),
    ("office", "search the wiki for sourdough starter", call("search_wiki", query="sourdough starter")),
    ("office", "cherche pompe à chaleur dans le wiki", call("search_wiki", query="pompe à chaleur")),
)
def test_free_text_keeps_its_spelling(router, sentence, expected):
    assert_calls(router, sentence, expected)


@cases(
    ("office", "set the resolution to 1600x900", call("set_resolution", size={"width": 1600, "height": 900})),
    ("office", "règle la résolution sur 800 par 600", call("set_resolution", size={"width": 800, "height": 600})),
    (
        "office",
        "create a contact named Ines with the email ines@example.org",
        call("create_contacts", contacts=[{"name": "Ines", "email": "ines@example.org"}]),
    ),
)
def test_nested_objects(router, sentence, expected):
    assert_calls(router, sentence, expected)


@pytest.mark.parametrize(
    ("sentence", "command"),
    [
        ("run `du -sh /var/Log | sort -h` on grafana", "du -sh /var/Log | sort -h"),
        ("exécute « uname -a » sur grafana", "uname -a"),
        ("run the command uptime on grafana", "uptime"),
        ("run lsblk -f in the grafana VM", "lsblk -f"),
    ],
)
def test_a_command_is_the_users_own_words_and_always_destructive(rack, sentence, command):
    decision = assert_calls(rack, sentence, call("run_command", name="Grafana", command=command))
    assert decision.steps[0].risk == Risk.DESTRUCTIVE


@pytest.mark.parametrize("sentence", ["run a command on grafana", "exécute une commande sur grafana"])
def test_a_command_that_was_not_said_is_asked_for(rack, sentence):
    assert_asks(rack, sentence, "run_command", "command")


@pytest.mark.parametrize("sentence", ["how full is the disk of grafana", "fais le ménage dans les logs de grafana"])
def test_a_wish_is_not_turned_into_a_command(rack, sentence):
    assert all(one.args.get("command", "") in sentence for one in assert_no_call(rack, sentence).ranking)


def test_unquoted_text_after_saying_is_the_message(office):
    assert_leads(office, "send a notification saying Soup is ready", call("send_notification", message="Soup is ready"))


def test_a_fixed_argument_is_given_and_an_unsaid_optional_one_is_not():
    log = tool("show_log", "Show the commit log.", "count", repo_path=text(), count=integer(default=10))
    router = build_router(Table((server("git", "Git", replace(log, fixed={"repo_path": "/srv/site"})),)))
    decision = assert_calls(router, "show me the log of commits", call("show_log", repo_path="/srv/site"))
    assert decision.steps[0].origins["repo_path"].source == "fixed"
    assert_leads(router, "show me the last four commits", call("show_log", repo_path="/srv/site", count=4))
