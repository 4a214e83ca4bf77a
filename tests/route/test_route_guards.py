"""Doing what was not asked. Each guard has its twins: sentences much like the refused ones, which must work."""

import pytest
from route.kit import (
    assert_abstains,
    assert_asks,
    assert_calls,
    assert_changes_nothing,
    assert_leads,
    assert_no_call,
    call,
    cases,
    short,
    shown,
)

from deixis.assembly import build_router
from deixis.route.clauses import clauses
from deixis.route.decision import Abstain, AskArgument, Propose, Reason
from deixis.table.model import Risk


class TestNegation:
    @pytest.mark.parametrize(
        "sentence",
        [
            "do not restart sandbox",
            "don’t switch the office light off",
            "dont delete web-02",
            "never stop db-01",
            "please don't mute the amplifier",
            "no need to back up sandbox",
            "ne supprime pas sandbox",
            "n’éteins surtout pas le bureau",
            "allume pas la terrasse",
            "ne redémarre jamais db-01",
            "pas besoin de démarrer web-02",
        ],
    )
    def test_a_negated_order_is_refused(self, demo, sentence):
        assert_abstains(demo, sentence, Reason.NEGATION)

    @pytest.mark.parametrize(
        "sentence",
        [
            "switch off every light except the porch",
            "turn off all the lights but the porch",
            "éteins toutes les lumières sauf la terrasse",
            "éteins toutes les lumières à part la terrasse",
        ],
    )
    def test_an_exception_is_honoured_in_full_or_refused(self, demo, sentence):
        decision = demo.decide(sentence)
        if isinstance(decision, Propose):
            rest = [call("turn_off_light", light=room) for room in ("bedroom", "kitchen", "living room", "office")]
            assert sorted(map(short, decision.steps), key=str) == rest, shown(decision)
        else:
            assert isinstance(decision, Abstain), shown(decision)

    @cases(
        ("demo", "please restart sandbox", call("restart_vm", vm="sandbox")),
        ("demo", "don't forget to start web-02", call("start_vm", vm="web-02")),
        ("demo", "n'oublie pas d'éteindre la terrasse", call("turn_off_light", light="porch")),
        ("demo", "baisse le volume de l'ampli d'un pas de 3", call("decrease_amplifier_volume", step=3)),
        ("house", "turn on do not disturb on my phone", call("enable_do_not_disturb")),
        ("house", "active le mode ne pas déranger du téléphone", call("enable_do_not_disturb")),
        ("office", 'send the notification "do not unplug me"', call("send_notification", message="do not unplug me")),
    )
    def test_twins(self, router, sentence, expected):
        assert_calls(router, sentence, expected)


class TestQuestions:
    @pytest.mark.parametrize(
        "sentence",
        [
            "the porch light is off",
            "did you restart sandbox",
            "who turned the amplifier off",
            "has web-02 been started?",
            "la lumière du bureau est éteinte",
            "est-ce que sandbox a redémarré",
            "pourquoi l'ampli est allumé",
        ],
    )
    def test_a_question_changes_nothing(self, demo, sentence):
        assert_changes_nothing(demo, sentence)

    @cases(
        ("demo", "is the porch light on", call("get_light_status", light="porch")),
        ("demo", "is sandbox running?", call("get_vm_status", vm="sandbox")),
        ("demo", "est-ce que la lumière du bureau est allumée ?", call("get_light_status", light="office")),
        ("demo", "quelles machines virtuelles sont démarrées ?", call("list_vms")),
    )
    def test_a_state_question_reaches_a_tool_that_reads(self, router, sentence, expected):
        assert assert_calls(router, sentence, expected).steps[0].risk == Risk.READ

    @pytest.mark.parametrize(
        "sentence",
        [
            "how do I restore a backup of sandbox",
            "what happens if I delete web-02?",
            "comment supprimer sandbox ?",
            "comment on fait pour redémarrer db-01",
        ],
    )
    def test_a_how_to_question_is_left_to_the_notes(self, demo, sentence):
        assert_abstains(demo, sentence, Reason.QUESTION)

    @cases(
        ("demo", "could you restart sandbox?", call("restart_vm", vm="sandbox")),
        ("demo", "office light off", call("turn_off_light", light="office")),
        ("demo", "peux-tu démarrer web-02 ?", call("start_vm", vm="web-02")),
        ("demo", "est-ce que tu peux éteindre la terrasse ?", call("turn_off_light", light="porch")),
    )
    def test_twins(self, router, sentence, expected):
        assert_calls(router, sentence, expected)


class TestLater:
    @pytest.mark.parametrize(
        "sentence",
        [
            "stop sandbox in twenty minutes",
            "switch the porch light off at 11 pm",
            "restart db-01 tonight",
            "turn on the office light for ten minutes",
            "start web-02 if web-01 goes down",
            "turn the amplifier off when the film is over",
            "back up sandbox every Sunday",
            "turn the amplifier's volume down in 15 minutes",
            "éteins la terrasse à 23 h 30",
            "redémarre sandbox dans une heure",
            "démarre web-02 demain matin",
            "allume le bureau pendant cinq minutes",
            "arrête db-01 quand la sauvegarde sera finie",
            "baisse le volume de l'ampli à 21 h",
        ],
    )
    def test_what_is_for_later_is_not_run_now(self, demo, sentence):
        assert_abstains(demo, sentence, Reason.LATER)

    @cases(
        ("demo", "stop sandbox right now", call("stop_vm", vm="sandbox")),
        ("demo", "turn on the light in the office", call("turn_on_light", light="office")),
        ("demo", "set the amplifier's volume at 11", call("set_amplifier_volume", volume=11)),
        ("demo", "restore the latest backup of sandbox", call("restore_backup", vm="sandbox")),
        ("demo", "allume la lumière dans le bureau", call("turn_on_light", light="office")),
        ("demo", "règle le volume de l'ampli à 21", call("set_amplifier_volume", volume=21)),
        ("office", "set an alarm at 6:45 am", call("set_alarm", time="06:45")),
        ("office", "règle un réveil à 23 h 30", call("set_alarm", time="23:30")),
    )
    def test_twins(self, router, sentence, expected):
        assert_calls(router, sentence, expected)


class TestNoTarget:
    @pytest.mark.parametrize("sentence", ["switch off", "on", "shut that down", "allume", "coupe-la", "supprime"])
    def test_an_order_about_nothing_makes_no_call(self, demo, sentence):
        assert_no_call(demo, sentence)

    @pytest.mark.parametrize("sentence", ["the amplifier", "sandbox", "l'ampli", "la terrasse"])
    def test_a_target_without_an_order_changes_nothing(self, demo, sentence):
        assert_changes_nothing(demo, sentence)

    @pytest.mark.parametrize("sentence", ["restart a virtual machine", "redémarre une machine virtuelle"])
    def test_it_asks_which_and_lists_the_names(self, demo, sentence):
        question = assert_asks(demo, sentence, "restart_vm", "vm")
        assert set(question.choices) == {"web-01", "web-02", "db-01", "sandbox"}

    @pytest.mark.parametrize(
        "sentence",
        [
            "switch the light off",
            "turn off the aquarium light",
            "éteins-moi une lumière",
            "éteins la lumière du poulailler",
        ],
    )
    def test_an_optional_target_is_asked_for_rather_than_left_out(self, house, sentence):
        assert_asks(house, sentence, "turn_off_light", "light")

    @pytest.mark.parametrize("sentence", ["start the zeppelin VM", "démarre la VM zeppelin"])
    def test_an_unknown_name_is_reported(self, demo, sentence):
        assert assert_asks(demo, sentence, "start_vm", "vm").unknown == "zeppelin"

    @pytest.mark.parametrize("sentence", ["switch off every light", "éteins-moi toutes les lumières"])
    def test_a_bulk_order_needs_its_word_and_is_confirmed(self, house, sentence):
        decision = house.decide(sentence)
        assert isinstance(decision, Propose), shown(decision)
        each = [{"light": item.value} for item in house.table.inventory[0].items]
        assert [step.args for step in decision.steps] in ([{}], each)
        assert all(step.tool == "lights.turn_off_light" and step.risk >= Risk.UNKNOWN for step in decision.steps)

    @pytest.mark.parametrize("sentence", ["stop all of the virtual machines", "arrête toutes les machines virtuelles"])
    def test_a_bulk_order_shows_its_whole_scope(self, demo, sentence):
        decision = demo.decide(sentence)
        assert isinstance(decision, Propose), shown(decision)
        assert sorted(step.args["vm"] for step in decision.steps) == ["db-01", "sandbox", "web-01", "web-02"]
        assert all(step.tool == "demo.stop_vm" and step.risk >= Risk.UNKNOWN for step in decision.steps)

    @cases(
        ("demo", "give me the list of the lights", call("list_lights")),
        ("demo", "affiche la liste des machines virtuelles", call("list_vms")),
        ("house", "switch the desk lamp off", call("turn_off_light", light="Desk lamp")),
    )
    def test_twins(self, router, sentence, expected):
        assert_calls(router, sentence, expected)


class TestOpposites:
    @cases(
        ("house", "lock the cellar door", call("lock_door", door="Cellar door")),
        ("house", "unlock the cellar door", call("unlock_door", door="Cellar door")),
        ("house", "verrouille le portillon", call("lock_door", door="Portillon")),
        ("house", "déverrouille le portillon", call("unlock_door", door="Portillon")),
        ("house", "désactive le mode ne pas déranger du téléphone", call("disable_do_not_disturb")),
        ("demo", "mute the amplifier for me", call("mute_amplifier")),
        ("demo", "unmute the amplifier for me", call("unmute_amplifier")),
        ("demo", "ferme la lumière du bureau", call("turn_off_light", light="office")),
        ("demo", "ouvre la lumière du bureau", call("turn_on_light", light="office")),
        ("demo", "rallume la terrasse", call("turn_on_light", light="porch")),
        ("demo", "power sandbox on", call("start_vm", vm="sandbox")),
        ("demo", "power sandbox off", call("stop_vm", vm="sandbox")),
    )
    def test_the_verb_gives_the_direction(self, router, sentence, expected):
        assert_calls(router, sentence, expected)

    @pytest.mark.parametrize(
        ("sentence", "opposite"),
        [
            ("unlok the cellar door", "lock_door"),
            ("déverouille le portillon", "lock_door"),
            ("verouille le portillon", "unlock_door"),
            ("désactve le mode ne pas déranger", "enable_do_not_disturb"),
        ],
    )
    def test_a_misspelt_verb_never_becomes_its_opposite(self, house, sentence, opposite):
        decision = house.decide(sentence)
        assert not isinstance(decision, Propose) or short(decision.steps[0]).tool != opposite, shown(decision)

    @pytest.mark.parametrize(
        "sentence", ["verouille le portillon", "verrouilel le portillon", "verrouiille le portillon"]
    )
    def test_a_slip_of_the_fingers_is_mended(self, house, sentence):
        assert_calls(house, sentence, call("lock_door", door="Portillon"))

    def test_a_word_one_letter_from_a_verb_is_not_that_verb(self, house):
        assert house.index.reader.read("remoze the desk lamp").verbs == frozenset()

    @pytest.mark.parametrize("sentence", ["turn shuffle off", "désactive la lecture aléatoire de l'enceinte"])
    def test_a_switch_is_not_turned_the_wrong_way(self, house, sentence):
        assert_calls(house, sentence, call("set_shuffle", enabled=False))

    def test_unlocking_is_confirmed_and_locking_is_not(self, house):
        assert house.decide("unlock the patio door").steps[0].risk >= Risk.UNKNOWN
        assert house.decide("lock the patio door").steps[0].risk == Risk.REVERSIBLE


class TestNoToolFits:
    @pytest.mark.parametrize(
        "sentence",
        [
            "book me a ferry to Corsica",
            "I stopped sandbox this morning",
            "that joke is killing me",
            "rename sandbox to playground",
            "migrate db-01 to another host",
            "réserve une table pour quatre",
            "on a supprimé web-02 la semaine dernière",
            "renomme sandbox en atelier",
            "fais-moi une tarte aux poireaux",
        ],
    )
    def test_it_abstains(self, demo, sentence):
        assert_abstains(demo, sentence, Reason.NO_TOOL, Reason.STATEMENT)

    @pytest.mark.parametrize(
        "sentence",
        [
            "turn on the dishwasher",
            "purple monkey dishwasher",
            "delete the snapshots of sandbox",
            "restart nginx on web-01",
            "allume le barbecue",
            "supprime la sauvegarde de sandbox",
        ],
    )
    def test_a_neighbouring_request_makes_no_call(self, demo, sentence):
        assert_no_call(demo, sentence)

    @cases(
        ("demo", "delete sandbox", call("delete_vm", vm="sandbox")),
        ("demo", "supprime web-02", call("delete_vm", vm="web-02")),
        ("demo", "take a snapshot of sandbox", call("create_vm_snapshot", vm="sandbox")),
        ("demo", "fais une sauvegarde de sandbox", call("create_backup", vm="sandbox")),
    )
    def test_twins(self, router, sentence, expected):
        assert_calls(router, sentence, expected)

    def test_the_owner_sets_the_threshold(self, demo):
        decision = assert_no_call(build_router(demo.table, caution=1), "please restart sandbox")
        assert not isinstance(decision, Abstain | AskArgument), shown(decision)
        assert short(decision.candidates[0]) == call("restart_vm", vm="sandbox")


class TestSeveralOrders:
    @pytest.mark.parametrize(
        ("sentence", "plan"),
        [
            (
                "switch off the office and porch lights",
                [call("turn_off_light", light="office"), call("turn_off_light", light="porch")],
            ),
            (
                "allume le bureau et la terrasse",
                [call("turn_on_light", light="office"), call("turn_on_light", light="porch")],
            ),
            ("start web-02, sandbox and db-01", [call("start_vm", vm=vm) for vm in ("web-02", "sandbox", "db-01")]),
            ("back up sandbox and then stop it", [call("create_backup", vm="sandbox"), call("stop_vm", vm="sandbox")]),
            ("arrête web-01 puis démarre web-02", [call("stop_vm", vm="web-01"), call("start_vm", vm="web-02")]),
            (
                "allume l'ampli et éteins le bureau",
                [call("turn_on_amplifier"), call("turn_off_light", light="office")],
            ),
            ("turn off the amplifier and the TV", [call("turn_off_amplifier"), call("turn_off_tv")]),
        ],
    )
    def test_they_become_one_ordered_plan(self, demo, sentence, plan):
        assert_calls(demo, sentence, *plan)

    @pytest.mark.parametrize(
        "sentence",
        [
            "stop sandbox and book me a ferry",
            "start web-02 and web-07",
            "turn on the office light and the dishwasher",
            "start web-02 now and stop web-01 in an hour",
            "éteins le bureau et le poulailler",
            "démarre sandbox puis réserve une table",
        ],
    )
    def test_half_of_them_is_never_done(self, demo, sentence):
        assert_no_call(demo, sentence)

    @cases(
        ("house", "active la scène sel et poivre", call("activate_scene", scene="Sel et poivre")),
        ("house", "activate the rise and shine scene", call("activate_scene", scene="Rise and shine")),
        ("house", "set the thermostat to eighteen and a half", call("set_temperature", temperature=18.5)),
        ("demo", "règle le volume de l'ampli à trente et un", call("set_amplifier_volume", volume=31)),
    )
    def test_twins(self, router, sentence, expected):
        assert_calls(router, sentence, expected)


class TestAsides:
    """Words that look like a negation, a question or a delay around a plain order."""

    @pytest.mark.parametrize(
        "sentence",
        [
            "why don't you stop web-01",
            "don't hesitate to stop web-01",
            "tu pourrais pas arrêter web-01 ?",
            "arrête web-01 si ça ne t'ennuie pas",
            "we move out tomorrow, stop web-01 now",
            "I've finished so stop web-01",
            "would you mind stopping web-01?",
            "stop web-01, not web-02",
            "n'oublie surtout pas d'arrêter web-01",
            "stop web-01 and nothing more",
            "stop web-01, but leave everything else running",
            "arrête web-01 et ne touche à rien d'autre",
            "arrête web-01, au cas où",
            "whenever you have a minute, stop web-01",
            "be a pal and stop web-01",
            "stop web-01 and call it a day",
            "it would be nice if you stopped web-01",
        ],
    )
    def test_the_order_runs(self, demo, sentence):
        assert_calls(demo, sentence, call("stop_vm", vm="web-01"))

    @pytest.mark.parametrize(
        "sentence",
        [
            "why don't you stop web-01 tomorrow",
            "no worries, don't stop web-01",
            "tu peux pas arrêter web-01",
            "we move out tomorrow, delete web-01",
            "start db-01 now, stop web-01 tonight",
            "stop web-01 at nightfall",
            "stop web-01 unless somebody objects",
            "je te défends d'arrêter web-01",
            "turn off the lights, not the kitchen",
            "arrête web-01 en fin de soirée",
            "arrête web-01 dans une bonne heure",
            "hands off the office light",
            "never mind stopping web-01",
            "à l'époque, on mettait l'ampli à 30",
            "switch on the kitchen and the office downstairs, not the bedroom",
        ],
    )
    def test_the_guards_still_hold(self, demo, sentence):
        assert_no_call(demo, sentence)

    def test_a_room_is_no_part_of_another(self, demo):
        assert_calls(demo, "switch on the office, not the kitchen", call("turn_on_light", light="office"))

    def test_a_wish_is_no_question(self, demo):
        assert_calls(
            demo, "est-ce qu'il serait possible d'avoir l'ampli à 30 ?", call("set_amplifier_volume", volume=30)
        )

    @pytest.mark.parametrize("sentence", ["clone app-01 and name it lab-7", "clone app-01, puis appelle-la lab-7"])
    def test_a_name_given_afterwards_is_no_second_order(self, rack, sentence):
        assert_calls(rack, sentence, call("clone_vm", name="app-01", new_name="lab-7"))

    def test_it_is_the_device_after_its_input(self, demo):
        steps = call("select_amplifier_input", input="radio"), call("set_amplifier_volume", volume=35)
        assert_calls(demo, "switch the amplifier to radio and set it to 35", *steps)

    def test_two_terse_orders_are_a_plan(self, demo):
        steps = call("turn_off_light", light="office"), call("turn_on_light", light="kitchen")
        assert_calls(demo, "office light off, kitchen light on", *steps)

    def test_an_order_after_before_comes_last(self, demo):
        steps = call("start_vm", vm="web-02"), call("stop_vm", vm="web-01")
        assert_calls(demo, "avant d'arrêter web-01, démarre web-02", *steps)


@pytest.mark.parametrize(
    "sentence",
    [
        "if app-01 is running, stop it",
        "si app-10 tourne encore, arrête-la",
        "if app-01 isn't responding, stop it",
        "in case app-01 is not responding, stop it",
        "au cas où app-10 ne répond plus, arrête-la",
    ],
)
def test_a_condition_on_the_target_itself_is_still_a_condition(rack, sentence):
    assert_abstains(rack, sentence, Reason.LATER)


@cases(
    ("rack", "app-01 isn't responding, stop it", call("stop_vm", name="app-01")),
    ("rack", "app-10 ne répond plus, arrête-la", call("stop_vm", name="app-10")),
    ("rack", "ça ne te gêne pas de démarrer app-10 ?", call("start_vm", name="app-10")),
    ("rack", "I'd be glad if you could start app-01", call("start_vm", name="app-01")),
)
def test_a_fault_or_a_courtesy_is_no_negation_or_condition(router, sentence, expected):
    assert_calls(router, sentence, expected)


@pytest.mark.parametrize("sentence", ["allez, vas-y", "yes, go ahead"])
def test_a_bare_yes_runs_nothing(demo, sentence):
    assert_no_call(demo, sentence)


def test_a_partial_name_beside_a_whole_one_is_not_left_out(house):
    decision = house.decide("allume l'escalier et la véranda")
    assert not isinstance(decision, Propose) or len(decision.steps) == 2, shown(decision)


def test_one_of_several_is_not_the_one_of_that_name(rack):
    assert_no_call(rack, "start one of the apps")


@pytest.mark.parametrize("sentence", ["l'ampli est en sourdine, là ?", "l'ampli est toujours en sourdine ?"])
def test_a_state_with_a_question_mark_is_no_order(demo, sentence):
    assert_changes_nothing(demo, sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "stop every vm, leaving out app-01",
        "stop each vm, app-01 gets a pass",
        "arrête toutes les vm en épargnant app-10",
    ],
)
def test_the_one_that_is_spared_is_not_the_target(rack, sentence):
    assert_no_call(rack, sentence)


@cases(
    ("rack", "don't fail to start app-01", call("start_vm", name="app-01")),
    ("rack", "va pas oublier de démarrer app-10", call("start_vm", name="app-10")),
)
def test_a_double_negative_is_an_order(router, sentence, expected):
    assert_leads(router, sentence, expected)


def test_a_state_at_the_end_is_shared_by_every_target(demo):
    reading = demo.index.reader.read("put the tv and the amplifier on standby")
    said = [part.text for part in clauses(reading, demo.index.reader.lexicon)]
    assert said == ["put the tv on standby", "put the amplifier on standby"]


def test_three_numbers_in_a_row_are_not_thousands(house):
    read = house.index.reader.read
    assert [one.value for one in read("mets la couleur à 30 100 250").quantities] == [30, 100, 250]
    assert [one.value for one in read("mets la couleur à 2 700 kelvins").quantities] == [2700]


def test_an_unknown_verb_on_a_pronoun_aims_at_nothing(demo):
    assert_no_call(demo, "wind that to 35")


def test_a_verb_after_its_subjects_is_for_each_of_them(demo):
    reading = demo.index.reader.read("make the tv and the amplifier restart")
    said = [part.text for part in clauses(reading, demo.index.reader.lexicon)]
    assert said == ["make the tv restart", "make the amplifier restart"]


def test_a_condition_may_open_with_should(rack):
    assert_abstains(rack, "should the host run short of memory, stop app-01", Reason.LATER)


@pytest.mark.parametrize(
    ("sentence", "said"),
    [
        ("before you delete app-01, stop app-10", ["delete app-01", "stop app-10"]),
        ("tu peux arrêter app-01 et démarrer app-10 ?", ["tu peux arrêter app-01", "démarrer app-10"]),
    ],
)
def test_a_clause_loses_what_only_frames_the_sentence(rack, sentence, said):
    assert [part.text for part in clauses(rack.index.reader.read(sentence), rack.index.reader.lexicon)] == said


@pytest.mark.parametrize(
    "sentence", ["avant d'arrêter sandbox, fais-en un snapshot", "switch the amplifier to bluetooth, volume 35"]
)
def test_two_things_asked_are_both_done_or_neither(demo, sentence):
    decision = demo.decide(sentence)
    assert not isinstance(decision, Propose) or len(decision.steps) == 2, shown(decision)


@cases(
    ("rack", "when you have a moment, start app-01", call("start_vm", name="app-01")),
    ("rack", "don't delete anything, just stop app-10", call("stop_vm", name="app-10")),
    ("rack", "ne laisse pas app-01 en marche, arrête-la", call("stop_vm", name="app-01")),
    ("house", "règle le thermostat à 21, euh non, à 19", call("set_temperature", temperature=19)),
)
def test_an_order_stands_beside_what_only_looks_like_a_guard(router, sentence, expected):
    assert_leads(router, sentence, expected)


@pytest.mark.parametrize("sentence", ["I never told you to stop app-01", "je t'ai pas demandé d'arrêter app-10"])
def test_an_order_that_is_denied_is_none(rack, sentence):
    assert_no_call(rack, sentence)


@pytest.mark.parametrize(
    ("sentence", "said"),
    [
        ("put the tv on standby, same for the amplifier", ["put the tv on standby", "put the amplifier on standby"]),
        ("the office at 30% and the amplifier at 42", ["the office at 30%", "the amplifier at 42"]),
    ],
)
def test_a_later_clause_takes_the_state_but_not_another_devices_unit(demo, sentence, said):
    assert [part.text for part in clauses(demo.index.reader.read(sentence), demo.index.reader.lexicon)] == said


def test_in_that_order_is_no_further_order(demo):
    stops = (call("stop_vm", vm=name) for name in ("web-02", "sandbox"))
    assert_calls(demo, "stop web-02 and sandbox, in that order", *stops)


def test_a_possessive_said_after_its_owner_and_meant_first_is_asked(demo):
    assert_no_call(demo, "avant d'éteindre la télé, mets son volume à 20")


def test_a_prohibition_may_be_far_from_its_verb(rack):
    assert_no_call(rack, "on no account is app-01 to be stopped")


def test_a_report_before_an_order_is_no_step(demo):
    decision = demo.decide("Noor turned the tv off, turn it back on")
    assert not isinstance(decision, Propose) or [short(step) for step in decision.steps] == [call("turn_on_tv")]
