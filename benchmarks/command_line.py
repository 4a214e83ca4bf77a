"""What the command line and the door add to a decision, on the simulated home, with a warm cache."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from deixis import Assistant, Outcome
from deixis.builtin.demo import demo_config
from deixis.paths import cache_dir

DEIXIS = [sys.executable, "-m", "deixis"]
SENTENCE = "turn on the kitchen light"


def median_ms(action, runs):
    action()
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times)


def run(*words):
    return subprocess.run([*DEIXIS, *words], check=True, capture_output=True, stdin=subprocess.DEVNULL).stdout


def main(home):
    cache_dir().mkdir(parents=True, exist_ok=True)
    (home / "cache").symlink_to(cache_dir().absolute())
    os.environ["DEIXIS_HOME"] = str(home)
    tools = home / "tools.json"
    tools.write_bytes(run("tools", "--demo", "--json"))
    ready = median_ms(lambda: run("route", "--tools", tools, SENTENCE), 5)
    print(f"deixis route, start to first answer      {ready:7.0f} ms   target: under 1,500")
    print(f"deixis --help                            {median_ms(lambda: run('--help'), 5):7.0f} ms")
    print(f"one sentence, starting its MCP server    {median_ms(lambda: run('--demo', SENTENCE), 5):7.0f} ms")
    with Assistant.from_config(demo_config()) as assistant:

        def say():
            assert assistant.conversation().say(SENTENCE).outcome is Outcome.DONE

        print(f"at the prompt: decide, record and call   {median_ms(say, 100):7.1f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
