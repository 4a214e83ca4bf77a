#!/usr/bin/env bash
# A sound server, both synthesisers and the speech models. Piper is GPL: it gets an environment of its own.
set -euo pipefail
tools="${DEIXIS_TEST_TOOLS:-$HOME/.cache/deixis-test-tools}"

if ! dpkg -s espeak-ng pulseaudio pulseaudio-utils >/dev/null 2>&1; then
    apt-get update -q
    DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends espeak-ng pulseaudio pulseaudio-utils
fi
if [ ! -x "$tools/piper/bin/piper" ]; then
    .venv/bin/python -m venv "$tools/piper"
    "$tools/piper/bin/pip" install --quiet --disable-pip-version-check piper-tts==1.8.0
fi
if [ ! -d "$tools/whisper-base" ]; then
    DEIXIS_HOME="$tools/voice-scratch" .venv/bin/python - "$tools/whisper-base" <<'PYTHON'
import sys
from deixis.front.voice.fetch import piper_voice, whisper_folder

piper_voice("en_US-ljspeech-medium")
whisper_folder("openai/whisper-base").rename(sys.argv[1])
PYTHON
    rm -r "$tools/voice-scratch"
fi
