"""Names and verbs as people type and dictate them."""

import pytest
from route.kit import assert_asks, assert_calls, assert_changes_nothing, assert_leads, assert_no_call, call, cases

from deixis.route.decision import Context


@cases(
    ("rack", "start mail relay zero four", call("start_vm", name="mail_relay-04")),
    ("rack", "start MAILRELAY04", call("start_vm", name="mail_relay-04")),
    ("rack", "stop app oh one", call("stop_vm", name="app-01")),
    ("rack", "démarre app zéro un", call("start_vm", name="app-01")),
    ("rack", "arrête app dix", call("stop_vm", name="app-10")),
    ("rack", "start grafana", call("start_vm", name="Grafana")),
    ("rack", "start grafanna", call("start_vm", name="Grafana")),
    ("rack", "démarre minecraft", call("start_vm", name="207")),
    ("house", "turn on the creche lamp", call("turn_on_light", light="Crèche-Lamp")),
    ("house", "allume la veranda", call("turn_on_light", light="Véranda")),
    ("house", "allume la ve\u0301randa", call("turn_on_light", light="Véranda")),
    ("house", "éteins le coin d’etude", call("turn_off_light", light="Coin d'étude")),
)
def test_a_name_is_sent_as_the_server_spells_it(router, sentence, expected):
    assert_calls(router, sentence, expected)


@cases(
    ("rack", "stop app-10", call("stop_vm", name="app-10")),
    ("house", "turn on the pantry light", call("turn_on_light", light="Pantry")),
    ("house", "turn on the pantry shelf light", call("turn_on_light", light="Pantry Shelf")),
    ("house", "allume l'applique de l'escalier", call("turn_on_light", light="Applique escalier")),
)
def test_the_longest_exact_name_wins(router, sentence, expected):
    assert_calls(router, sentence, expected)


def test_a_tie_is_asked_with_its_candidates_only(house, demo):
    question = assert_asks(house, "allume l'applique", "turn_on_light", "light")
    assert set(question.choices) == {"Applique entrée", "Applique escalier"}
    assert set(assert_asks(demo, "restart the web VM", "restart_vm", "vm").choices) == {"web-01", "web-02"}


@pytest.mark.parametrize(
    "sentence",
    ["stop app-02", "stop app 11", "delete app-100", "start mail relay five", "arrête app zéro trois", "arrête app2"],
)
def test_a_digit_is_not_a_typo(rack, sentence):
    assert_no_call(rack, sentence)


@cases(
    ("demo", "eteins la lumiere du bureau", call("turn_off_light", light="office")),
    ("demo", "éteindre la terrasse", call("turn_off_light", light="porch")),
    ("demo", "allumez les lumières du bureau", call("turn_on_light", light="office")),
    ("demo", "éteint la terrasse", call("turn_off_light", light="porch")),
    ("demo", "étain le bureau", call("turn_off_light", light="office")),
    ("demo", "et teins la terrasse", call("turn_off_light", light="porch")),
    ("demo", "reboot la machine sandbox", call("restart_vm", vm="sandbox")),
    ("demo", "turn of the porch light", call("turn_off_light", light="porch")),
    ("demo", "ALLUME-MOI LE PORCHE !", call("turn_on_light", light="porch")),
)
def test_speech_as_it_is_transcribed(router, sentence, expected):
    assert_calls(router, sentence, expected)


@pytest.mark.parametrize("sentence", ["état du bureau", "état de la terrasse", "le cours de l'étain au bureau"])
def test_a_word_that_sounds_like_a_verb_is_not_always_one(demo, sentence):
    assert_changes_nothing(demo, sentence)


def test_the_state_of_a_light_is_read(demo):
    assert_calls(demo, "état de la lumière du bureau", call("get_light_status", light="office"))


@pytest.mark.parametrize(
    ("sentence", "language"),
    [
        ("reboot la machine sandbox", "fr"),
        ("allume la living room", "fr"),
        ("réserve une table pour quatre", "fr"),
        ("turn on the terrasse light", "en"),
        ("book me a ferry", "en"),
    ],
)
@pytest.mark.parametrize("default", ["en", "fr"])
def test_the_language_is_that_of_the_request(demo, sentence, language, default):
    assert demo.decide(sentence, Context(language=default)).language == language


@pytest.mark.parametrize("default", ["en", "fr"])
def test_a_bare_name_keeps_the_language_of_the_conversation(demo, default):
    assert demo.language("db-01", default) == default


def test_a_name_that_is_a_common_word_and_starts_other_names(rack):
    assert_leads(rack, "stop app", call("stop_vm", name="app"))
