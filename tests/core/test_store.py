"""The history and the examples, under kills and concurrent writers."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from core.kit import until

from deixis.act.store import Store
from deixis.errors import DeixisError

WRITER = """
import sys
from deixis.act.store import Store
store = Store.default()
for n in range(int(sys.argv[2])):
    store.add_example("a.b", f"{sys.argv[1]} {n}")
    store.finish(store.begin("c", "s", "a.b", {"n": n}, "read", "policy"), "done", "", 0)
    print(n, flush=True)
"""


def writer(name, count):
    return subprocess.Popen([sys.executable, "-c", WRITER, name, str(count)], stdout=subprocess.PIPE, text=True)


def test_processes_that_write_at_once_lose_nothing():
    for process in [writer(name, 25) for name in "abcd"]:
        process.communicate()
        assert process.returncode == 0
    with closing(Store.default()) as store:
        assert len(store.examples()) == 100
        assert [entry.status for entry in store.history(1000)] == ["done"] * 100


def test_a_kill_in_mid_write_keeps_what_was_stored():
    with closing(Store.default()) as store, writer("a", 10**6) as process:
        until(lambda: len(store.examples()) > 20)
        process.kill()
        stored = len(process.communicate()[0].split())
    with closing(Store.default()) as store:
        assert len(store.examples()) >= stored >= 20
        statuses = [entry.status for entry in store.history(10**6)]
        assert statuses[:stored] == ["done"] * stored
        assert "running" not in statuses


def test_a_sentence_means_one_tool():
    store = Store()
    store.add_example("a.b", "Lights  out")
    store.add_example("a.c", "lights out")
    assert [example.tool for example in store.examples()] == ["a.c"]


def test_a_newer_or_damaged_file_is_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "new")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(DeixisError, match="newer release"):
        Store(tmp_path / "new").history()
    (tmp_path / "bad").write_text("not a database" * 20)
    with pytest.raises(DeixisError, match="cannot use the history"):
        Store(tmp_path / "bad").history()
    assert (tmp_path / "bad").read_text() == "not a database" * 20
