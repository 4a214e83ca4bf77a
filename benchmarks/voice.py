"""Synthesised speech to a real call on the simulated home. These sentences are for measuring, never for tuning.

Usage: voice.py [MODEL]. It needs espeak-ng; English is spoken by Piper if .ci/install.d/voice.sh has installed it.
"""

import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from deixis import Assistant, Outcome
from deixis.builtin.demo import demo_config
from deixis.config import Config
from deixis.front.voice.fetch import piper_voice
from deixis.front.voice.transcribe import transcribe_upload
from deixis.paths import cache_dir

PIPER = Path(os.environ.get("DEIXIS_TEST_TOOLS", Path.home() / ".cache/deixis-test-tools")) / "piper/bin/piper"
# (English, French, tool, arguments)
CASES = [
    ("Switch on the bedroom light.", "Allume la lumière de la chambre.", "turn_on_light", {"light": "bedroom"}),
    ("Turn the porch light off.", "Éteins la terrasse.", "turn_off_light", {"light": "porch"}),
    ("Could you light up the office?", "Tu peux allumer le bureau ?", "turn_on_light", {"light": "office"}),
    (
        "Dim the living room to thirty percent.",
        "Règle la lumière du salon à trente pour cent.",
        "set_light_brightness",
        {"light": "living room", "brightness": 30},
    ),
    (
        "Make the kitchen light green.",
        "Mets la cuisine en vert.",
        "set_light_color",
        {"light": "kitchen", "color": "green"},
    ),
    (
        "Is the office light on?",
        "Est-ce que la lumière du bureau est allumée ?",
        "get_light_status",
        {"light": "office"},
    ),
    ("Show me all the lights.", "Montre-moi toutes les lumières.", "list_lights", {}),
    ("Switch the television on.", "Allume la télévision.", "turn_on_tv", {}),
    ("Put the TV on channel twelve.", "Mets la télé sur la chaîne douze.", "set_tv_channel", {"channel": 12}),
    ("Please turn off the TV.", "Éteins la télé, s'il te plaît.", "turn_off_tv", {}),
    ("Power on the amplifier.", "Allume l'amplificateur.", "turn_on_amplifier", {}),
    ("Set the volume to forty five.", "Mets le volume à quarante-cinq.", "set_amplifier_volume", {"volume": 45}),
    ("Turn the volume up.", "Augmente le volume.", "increase_amplifier_volume", {}),
    ("Lower the volume by ten.", "Baisse le volume de dix.", "decrease_amplifier_volume", {"step": 10}),
    ("Mute the sound.", "Coupe le son.", "mute_amplifier", {}),
    ("Switch the amplifier to the radio.", "Passe l'ampli sur la radio.", "select_amplifier_input", {"input": "radio"}),
    ("List the virtual machines.", "Liste les machines virtuelles.", "list_vms", {}),
    ("Start web zero two.", "Démarre web zéro deux.", "start_vm", {"vm": "web-02"}),
    ("Reboot web zero one.", "Redémarre web zéro un.", "restart_vm", {"vm": "web-01"}),
    ("Take a snapshot of the sandbox.", "Fais un snapshot de sandbox.", "create_vm_snapshot", {"vm": "sandbox"}),
    ("Shut down D B zero one.", "Arrête D B zéro un.", "stop_vm", {"vm": "db-01"}),
    ("What backups do I have?", "Quelles sont mes sauvegardes ?", "list_backups", {}),
]
DEFAULTS = {"step": 5}


def synthesise(sentences, language, folder):
    """The name of the voice, and a WAV file's bytes for each sentence."""
    folder.mkdir()
    if language == "en" and PIPER.exists():
        voice = piper_voice("en_US-john-medium")
        steady = ["--noise-scale", "0", "--noise-w-scale", "0"]  # the same sound on every run
        command = [PIPER, "-m", voice, "-d", folder, *steady]
        subprocess.run(command, input="\n".join(sentences).encode(), check=True, capture_output=True)
    else:
        voice = Path("espeak-ng")
        for number, sentence in enumerate(sentences):
            command = [
                "espeak-ng",
                "-v",
                f"{language}+klatt",
                "-s",
                "135",
                "-w",
                folder / f"{number:03}.wav",
                "--stdin",
            ]
            subprocess.run(command, input=sentence.encode(), check=True)
    return voice.stem, [file.read_bytes() for file in sorted(folder.iterdir())]


def verdict(reply, tool, args):
    calls = [(step.tool, DEFAULTS | step.args) for step in reply.steps] if reply else []
    if calls:
        return "right" if calls == [(f"demo.{tool}", DEFAULTS | args)] else "wrong"
    return "unheard" if reply is None else "asked" if reply.outcome is Outcome.ASK else "abstained"


def share(right, count):
    """With Wilson's 95% interval."""
    centre, half = right + 1.92, 1.96 * math.sqrt(right * (count - right) / count + 0.96)
    low, high = (max(0, (centre + side * half) / (count + 3.84)) for side in (-1, 1))
    return f"{right}/{count} = {right / count:.0%} ({low:.0%} to {high:.0%})"


def main(home):
    cache_dir().mkdir(parents=True, exist_ok=True)
    (home / "cache").symlink_to(cache_dir().absolute())
    os.environ["DEIXIS_HOME"] = str(home)
    config = Config({"voice": {"model": sys.argv[1]} if sys.argv[1:] else {}})
    total, times = Counter(), []
    with Assistant.from_config(demo_config()) as assistant:
        assistant.router(wake=True)
        for column, language in enumerate(("en", "fr")):
            voice, recordings = synthesise([case[column] for case in CASES], language, home / language)
            counts, typed = Counter(), 0
            for case, recording in zip(CASES, recordings, strict=True):
                began = time.perf_counter()
                text = transcribe_upload(assistant, recording, config)
                times.append(time.perf_counter() - began)
                result = verdict(assistant.conversation().say(text) if text else None, *case[2:])
                counts[result] += 1
                typed += verdict(assistant.conversation().say(case[column], dry_run=True), *case[2:]) == "right"
                if result != "right":
                    print(f"  {result:9}  {case[column]}  heard as  {text}", flush=True)
            rest = ", ".join(f"{counts[name]} {name}" for name in ("wrong", "asked", "abstained", "unheard"))
            print(f"{language}, {voice}: right {share(counts['right'], len(CASES))}; {rest}; typed: {typed} right")
            total += counts
    print(f"right calls            {share(total['right'], total.total())}   target: 80%")
    print(f"wrong calls            {share(total['wrong'], total.total())}   target: 0")
    print(f"transcript, median     {statistics.median(times):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
