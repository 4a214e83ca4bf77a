import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs import configured

from deixis.errors import DeixisError
from deixis.front.voice.settings import check, read_settings
from deixis.front.voice.words import after_wake, agreement, is_phantom, names_of, spoken
from deixis.packs.replies import LANGUAGES, say
from deixis.reply import Grid, Outcome, Reply
from deixis.table.model import Item, Kind, Table


@pytest.mark.parametrize(
    ("phantom", "twin"),
    [
        ("Thanks for watching!", "Thanks, now stop watching the logs."),
        ("Sous-titres réalisés par la communauté d'Amara.org", "Active les sous-titres."),
        ("Sous-titrage Société Radio-Canada", "Sous-titres en français."),
        ("Merci d’avoir regardé cette vidéo !", "Oui, merci."),
        ("Please subscribe to my channel.", "Subscribe to the garden feed."),
        ("[Music]", "Play music."),
        ("(applaudissements)", "Coupe la musique."),
        ("...", "30."),
        ("Yes. " * 9, "Yes, yes."),
        ("The amplifier, the sound, the volume.", "The amplifier."),
    ],
)
def test_what_whisper_invents_is_told_from_a_request(phantom, twin):
    assert is_phantom(phantom)
    assert not is_phantom(twin)


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("Deixis, turn on the TV.", "turn on the TV."),
        ("Hey Dexis! Don't stop web-01", "Don't stop web-01"),
        ("Dis, Déixis, n'éteins pas", "n'éteins pas"),
        ("Day xis. A light.", "A light."),
        ("OK Deixis.", ""),
        ("Turn on the TV.", None),
        ("I told Deixis to stop web-01", None),
        ("Delete this.", None),
        ("Texas is large.", None),
        ("Alexa, stop.", None),
        ("", None),
    ],
)
def test_the_wake_phrase_opens_the_sentence(text, rest):
    assert after_wake(text, ["Deixis"]) == rest


def test_a_loose_wake_phrase_swallows_no_refusal():
    assert after_wake("Maison magique, allume", ["Jarvis", "maison magique"]) == "allume"
    assert after_wake("Pas maison magique, oui", ["maison magique"]) is None


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(max_size=60))
def test_any_text_after_the_wake_phrase_is_kept_as_it_is(text):
    rest = after_wake(f"Deixis, x{text}", ["Deixis"])
    assert rest == f"x{text}"
    assert text.endswith(after_wake(text, ["Deixis"]) or "")


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("wake", ["", "Deixis"])
def test_a_confirmation_is_read_whole_and_no_end_of_it_is_a_yes(language, wake):
    plan = "\n".join(f'  {n}. demo.delete_vm(vm="web-{n:02}")' for n in range(1, 40))
    reply = Reply(Outcome.CONFIRM, language, say(language, "talk.confirm_destructive", plan=plan), confirmation="id")
    text = spoken(reply, wake)
    assert "39. delete vm, vm web-39." in text
    assert wake in text
    assert not any(agreement(" ".join(text.split()[-count:])) for count in range(1, 12))


def test_long_replies_are_shortened():
    grid = Grid(("name", "state", "disk"), tuple((f"vm{n}", "running", "20 GB") for n in range(9)))
    assert spoken(Reply(Outcome.DONE, "en", "9 results", (grid,))).endswith("vm5, running. And 3 more.")
    assert spoken(Reply(Outcome.DONE, "fr", "mot " * 900)).endswith("mot… La suite est à l'écran.")


def test_a_large_kind_leaves_room_for_the_others():
    files = Kind("file", (), tuple(Item(n, (f"file{n}",)) for n in range(5000)))
    assert "web-01" in names_of(Table((), (files, Kind("vm", (), (Item(1, ("web-01",)),)))))[:2]


def test_paths_start_at_the_config(tmp_path):
    (tmp_path / "modèle").mkdir()
    text = '[voice]\nmodel = "modèle"\nlanguages = "FR"\npiper = "bin/piper"\npiper_voices = { fr = "a.onnx" }'
    found = read_settings(configured(text, tmp_path))
    assert (found.model, found.languages) == (str(tmp_path / "modèle"), ("fr",))
    assert (found.piper, found.piper_voices) == ((str(tmp_path / "bin/piper"),), {"fr": str(tmp_path / "a.onnx")})


@pytest.mark.parametrize(
    "line", ['wake = "ok"', "wake = []", 'languages = ["de"]', "pause = 0", "recorder = []", "x = 1"]
)
def test_a_bad_setting_is_named(line):
    with pytest.raises(DeixisError, match=f"voice.{line.split()[0]}"):
        read_settings(configured(f"[voice]\n{line}"))


def test_the_doctor_misses_a_recorder():
    assert not list(check(configured()))
    findings = check(configured('[voice]\nrecorder = "no-such-recorder"\nspeak = false'))
    assert [one.text for one in findings if one.level != "ok"] == ["no recorder: install no-such-recorder"]
