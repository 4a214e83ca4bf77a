"""What the built-in tools add to start-up, and how soon a sleeping host is reported."""

import importlib
import os
import socket
import statistics
import tempfile
import time

from deixis.builtin import backups, desk, machine, vms
from deixis.config import Config
from deixis.table.source import Job


def start(config):
    for part in (desk, machine, vms, backups):
        if source := part.build(config):
            source.describe()
            source.inventory()


def show(label, action, target, runs=9):
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - began))
    print(f"{label:44} {statistics.median(times):7.1f} ms   target: under {target:,}")


def main():
    vms.find_uri = lambda: None  # leave this machine's own libvirt alone
    importlib.import_module("deixis.builtin.backups.tools")
    show("start-up, no config", lambda: start(Config()), 20)
    job = {"tool": "restic", "repository": "nowhere"}
    full = Config({"vms": {"uri": "test:///default"}, "backups": {"photos": job}, "hosts": {"nas": "nas.invalid"}})
    show("start-up, with libvirt, a job and a host", lambda: start(full), 200)
    box = machine.build(Config())
    show("machine_state here", lambda: box.call("machine_state", {"resource": "memory"}, Job()), 20)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        host = {"ssh": "127.0.0.1", "port": silent.getsockname()[1], "ssh_config": os.devnull}
        far = machine.build(Config({"hosts": {"nas": host}}))
        show("a silent host is reported", lambda: far.call("machine_state", {"host": "nas"}, Job()), 3000, runs=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["DEIXIS_HOME"] = home
        main()
