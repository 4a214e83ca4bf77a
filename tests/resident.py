"""A real `deixis serve`, in a home of its own, on the tools of tests/serve/shed.py."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2

CONFIG = """\
functions = ["shed.py"]

[builtins]
enabled = false

[[rules]]
tool = "shed.run_backup"
say = "run the backup"

[[rules]]
tool = "shed.read_label"
say = "read the label"
"""


def furnish(home, cache, more=""):
    (home / "config").mkdir(exist_ok=True)
    if not (home / "cache").exists():
        (home / "cache").symlink_to(cache, target_is_directory=True)
    shutil.copy(Path(__file__).parent / "serve" / "shed.py", home / "config")
    (home / "config" / "config.toml").write_text(CONFIG + more)
    return home


def until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return value


class Served:
    def __init__(self, home, *arguments):
        self.home, self.config = home, home / "config" / "config.toml"
        self.env = os.environ | {"DEIXIS_HOME": str(home), "LC_ALL": "C.UTF-8"}
        with (home / "log").open("a") as log:
            self.process = self.start("serve", "--port", "0", *arguments, stderr=log)
        line = self.process.stdout.readline()
        assert "listening" in line, self.log
        self.url = line.split()[-1]
        self.token = json.loads((home / "state" / "token.json").read_text())["token"]
        self.http = httpx2.Client(
            base_url=self.url, headers={"Authorization": f"Bearer {self.token}"}, timeout=60, trust_env=False
        )

    @property
    def log(self):
        return (self.home / "log").read_text()

    @property
    def calls(self):
        """What really reached the tools, and in which process."""
        ledger = self.home / "ledger"
        return [json.loads(line) for line in ledger.read_text().splitlines()] if ledger.exists() else []

    @property
    def done(self):
        return [call["call"] for call in self.calls]

    def reset(self):
        for name in ("ledger", "release"):
            (self.home / name).unlink(missing_ok=True)

    def release(self):
        """Let the backup end."""
        (self.home / "release").touch()

    def start(self, *arguments, **more):
        more = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | more
        return subprocess.Popen([sys.executable, "-m", "deixis", *arguments], env=self.env, text=True, **more)

    def run(self, *arguments, stdin=""):
        command = [sys.executable, "-m", "deixis", *arguments]
        return subprocess.run(command, env=self.env, input=stdin, capture_output=True, text=True, timeout=90)

    def get(self, path):
        return self.http.get(f"/assistant/{path}").raise_for_status().json()

    def post(self, path, **body):
        return self.http.post(f"/assistant/{path}", json=body).raise_for_status().json()

    def say(self, text, after=None, **more):
        return self.post("say", text=text, conversation=after and after["conversation"], **more)

    def stop(self):
        self.release()
        self.http.close()
        self.process.terminate()
        try:
            self.process.communicate(timeout=30)
        finally:
            self.process.kill()


@contextmanager
def serving(home, *arguments):
    served = Served(home, *arguments)
    try:
        yield served
    finally:
        served.stop()
