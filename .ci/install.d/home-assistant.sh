#!/usr/bin/env bash
# Home Assistant Core, for tests/home_assistant.py. The version is pinned, since the tests set some of its internals.
set -euo pipefail
home="${DEIXIS_TEST_TOOLS:-$HOME/.cache/deixis-test-tools}/home-assistant"
core=(homeassistant==2026.12.2 hassil==3.13.1 home-assistant-intents==2026.12.1 gazetteer-matcher==1.1.0)
# Its wheel leaves out what integrations need, and the tests do not let it install anything.
mcp_server=(mcp==2.3.0 aiohttp_sse==2.2.0 anyio==4.16.0)
demo=(PyTurboJPEG==1.8.3 mutagen==1.48.1 ha-ffmpeg==3.2.2 numpy==2.3.2)
agents=(ollama==0.6.2 openai==3.26.0 wyoming==1.11.0 pymicro-vad==1.0.1 pyspeex-noise==1.0.2 aiohasupervisor==0.11.0)
wanted=("${core[@]}" "${mcp_server[@]}" "${demo[@]}" "${agents[@]}")

[ "$(cat "$home/installed" 2>/dev/null)" = "${wanted[*]}" ] && exit 0
[ -x "$home/bin/python" ] || micromamba create -q -y -p "$home" -c conda-forge python=3.14 pip
"$home/bin/python" -m pip install -q --no-compile "${wanted[@]}"
echo "${wanted[*]}" >"$home/installed"
