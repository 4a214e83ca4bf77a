"""The resident process on the simulated home: one-shot commands, 20 clients, a slow tool, and the endpoint."""

import http.client
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from deixis.builtin.demo import demo_config
from deixis.paths import cache_dir

CLIENTS, REQUESTS, SLOW_CALLS = 20, 10_000, 20
BIRDS = (
    "robin wren finch heron swift raven stork crane eagle owl magpie puffin falcon pigeon sparrow osprey toucan condor "
    "parrot pelican"
)
HEATERS = BIRDS.split()  # one for each client
FUNCTIONS = f'''
from typing import Annotated
from deixis import Job, Names, Risk, Toolbox

box = Toolbox("aviary")
box.names("heater")(lambda: {HEATERS!r})

@box.tool(risk=Risk.REVERSIBLE)
def turn_on_heater(heater: Annotated[str, Names("heater")]):
    """Turn a heater on."""
    return heater

@box.tool(risk=Risk.REVERSIBLE)
def turn_off_heater(heater: Annotated[str, Names("heater")]):
    """Turn a heater off."""
    return heater

@box.tool(risk=Risk.REVERSIBLE, examples=["incubate the eggs"])
def incubate_eggs(job: Job):
    """Incubate the eggs."""
    job.cancelled.wait(600)
'''


class Client:
    def __init__(self, port, token):
        self.link = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        self.headers = {"Authorization": f"Bearer {token}"}

    def ask(self, path, body=None):
        payload = None if body is None else json.dumps(body).encode()
        self.link.request("GET" if body is None else "POST", path, payload, self.headers)
        response = self.link.getresponse()
        return response.status, json.load(response)

    def say(self, text, **more):
        return self.ask("/assistant/say", {"text": text, **more})


def median_ms(action, times):
    def once():
        began = time.perf_counter()
        action()
        return (time.perf_counter() - began) * 1000

    return statistics.median(once() for _ in range(times))


def report(label, figure, target="", met=True):
    print(f"{label:52}{figure:>18}   {target}{'' if met else '   MISSED'}", flush=True)
    return met


def one_shot(env):
    command = [Path(sys.executable).with_name("deixis"), "turn on the kitchen light"]

    def run(*argv):
        return lambda: subprocess.run(argv, env=env, check=True, capture_output=True, stdin=subprocess.DEVNULL)

    through = median_ms(run(*command), 31)
    report("Python's own start", f"{median_ms(run(sys.executable, '-c', ''), 11):.0f} ms")
    return report("one-shot command, whole process", f"{through:.0f} ms", "under 150 ms", through < 150)


def crowd(connect, process):
    """Each client switches its own heater on, then says "turn it off": another's heater would be a mix-up."""

    def talk(heater, pairs):
        client, errors, mixed = connect(), 0, 0
        for _ in range(pairs):
            conversation = None
            for text in (f"turn on the {heater} heater", "turn it off"):
                status, state = client.say(text, conversation=conversation)
                if status != 200 or state["reply"]["outcome"] != "done":
                    errors += 1
                    continue
                conversation = state["conversation"]
                mixed += state["reply"]["steps"][0]["text"] != heater
        return errors, mixed

    began, counts, memory = time.perf_counter(), [], []
    with ThreadPoolExecutor(CLIENTS) as pool:
        for _ in range(5):
            counts += pool.map(talk, HEATERS, [REQUESTS // CLIENTS // 2 // 5] * CLIENTS)
            memory.append(process.memory_info().rss / 2**20)
    errors, mixed = map(sum, zip(*counts, strict=True))
    growth = memory[-1] - memory[0]  # the first fifth fills the 1,000 conversations that are kept
    report(f"{CLIENTS} clients, {REQUESTS:,} requests", f"{REQUESTS / (time.perf_counter() - began):.0f} a second")
    return all(
        [
            report("  errors", str(errors), "0", not errors),
            report("  mixed-up conversations", str(mixed), "0", not mixed),
            report(
                "  memory, from the 2,000th request to the last",
                f"{memory[0]:.0f} to {memory[-1]:.0f} MB",
                "grows under 10 MB",
                growth < 10,
            ),
        ]
    )


def slow_tool(client):
    def quick():
        assert client.say("turn on the kitchen light")[1]["reply"]["outcome"] == "done"

    alone = median_ms(quick, 101)
    slow = [client.say("incubate the eggs", wait=0.1)[1]["operation"] for _ in range(SLOW_CALLS)]
    beside = median_ms(quick, 101)
    assert client.ask("/assistant/status")[1]["running"] == SLOW_CALLS
    for operation in slow:
        client.ask(f"/assistant/operations/{operation}/cancel", {})
    report("a sentence over HTTP, with its MCP call", f"{alone:.1f} ms")
    return report(f"  while {SLOW_CALLS} slow calls run", f"{beside:.1f} ms", "under 1.5 times", beside < 1.5 * alone)


def drop_in(client):
    listed = [tool for server in client.ask("/assistant/tools")[1]["servers"] for tool in server["tools"]]
    tools = [{"function": {"name": tool["id"].partition(".")[2], "description": tool["summary"]}} for tool in listed]
    chat = {"messages": [{"role": "user", "content": "turn off the TV"}], "tools": tools, "stream": False}

    def ask():
        assert client.ask("/api/chat", chat)[1]["message"]["tool_calls"][0]["function"]["name"] == "turn_off_tv"

    report(f"drop-in endpoint, {len(tools)} tools, first request", f"{median_ms(ask, 1):.0f} ms")
    report("  later requests", f"{median_ms(ask, 101):.1f} ms")


def furnish(home):
    (home / "config").mkdir()
    cache_dir().mkdir(parents=True, exist_ok=True)
    (home / "cache").symlink_to(cache_dir().absolute())
    (home / "config" / "aviary.py").write_text(FUNCTIONS)
    command = json.dumps([sys.executable, "-m", "deixis.builtin.demo", "--state", str(home / "demo.json")])
    demo = demo_config().path.read_text().replace("[servers.demo]", f"[servers.demo]\ncommand = {command}")
    config = f'functions = ["aviary.py"]\n{demo}\n[serve]\nrequests_per_minute = 1000000\n'
    (home / "config" / "config.toml").write_text(config)


def main():
    with tempfile.TemporaryDirectory() as folder:
        furnish(home := Path(folder))
        env = os.environ | {"DEIXIS_HOME": folder, "DEIXIS_CONFIG": ""}
        if env.pop("PYTHONDONTWRITEBYTECODE", None):  # an installed package is not compiled anew at each start
            env["PYTHONPYCACHEPREFIX"] = str(home / "bytecode")
        command = [sys.executable, "-m", "deixis", "serve", "--port", "0"]
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            try:
                port = int(server.stdout.readline().rpartition(b":")[2])
                token = json.loads((home / "state" / "token.json").read_text())["token"]
                met = [one_shot(env), crowd(lambda: Client(port, token), psutil.Process(server.pid))]
                met.append(slow_tool(Client(port, token)))
                drop_in(Client(port, token))
            finally:
                server.terminate()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
