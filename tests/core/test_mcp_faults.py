"""MCP servers that page, change, die, hang or chatter."""

import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import psutil
import pytest
from core.kit import Odd, tool, until

from deixis.errors import DeixisError
from deixis.table.catalog import LiveCatalog
from deixis.table.mcp_source import McpSource
from deixis.table.mcp_spec import ServerSpec
from deixis.table.source import Job, Status

TOOLS = [tool(name) for name in ("one", "two", "three", "four", "five")]


@pytest.fixture
def odd(tmp_path):
    return Odd(tmp_path, tools=TOOLS)


@pytest.fixture
def source(odd):
    with closing(McpSource(odd.spec())) as source:
        yield source


def names(server):
    return [tool.name for tool in server.tools]


def test_every_page_of_tools_is_read(source):
    assert names(source.describe()) == ["one", "two", "three", "four", "five"]


def test_a_server_with_only_the_newer_protocol(odd, source):
    odd.set(modern=True)
    assert len(source.describe().tools) == 5
    assert source.call("one", {}, Job()).status is Status.DONE


def test_odd_schemas_are_kept_and_broken_ones_set_aside(odd, source):
    schemas = {
        "bare": {"type": "object"},
        "untyped": {"properties": {"x": {}}},
        "nullable": {"type": "object", "properties": {"x": {"type": ["integer", "null"]}}},
        "referring": {"type": "object", "properties": {"x": {"$ref": "#/$defs/X"}}, "$defs": {"X": {"enum": [1]}}},
        "old": {"type": "object", "properties": {"x": {"minimum": 0, "exclusiveMinimum": True}}},
        "dangling": {"type": "object", "properties": {"x": {"$ref": "#/$defs/Gone"}}},
        "elsewhere": {"type": "object", "properties": {"x": {"$ref": "other.json"}}},
        "nonsense": {"type": "object", "properties": {"x": {"type": "float"}}},
        "text": "an object",
    }
    odd.set(tools=[*({"name": name, "inputSchema": schema} for name, schema in schemas.items()), {}])
    assert names(source.describe()) == ["bare", "untyped", "nullable", "referring", "old"]
    assert list(source.set_aside) == ["dangling", "elsewhere", "nonsense", "text", "#10"]
    assert "#/$defs/Gone" in source.set_aside["dangling"]


def test_an_announced_change_of_tools_is_picked_up(odd, source):
    source.describe()
    odd.set(tools=[*TOOLS, tool("six")], answers={"one": {"announce": True}})
    source.call("one", {}, Job())
    until(lambda: "six" in names(source.describe()), 5)


def test_a_remembered_server_starts_only_when_called(odd, source):
    source.describe()
    with closing(McpSource(odd.spec())) as later:
        assert len(later.describe().tools) == 5
        assert len(odd.seen("starts")) == 1
        assert later.call("one", {}, Job()).status is Status.DONE
        assert len(odd.seen("starts")) == 2


def test_a_server_that_dies_in_a_call_gives_unknown_and_is_not_asked_twice(odd, source):
    odd.set(answers={"one": {"die": True}})
    assert source.call("one", {}, Job()).status is Status.UNKNOWN
    assert source.call("two", {}, Job()).status is Status.DONE
    assert odd.seen("calls") == [["one", {}], ["two", {}]]


def test_a_server_that_died_between_calls_is_restarted(odd, source):
    source.describe()
    os.kill(odd.seen("starts")[0], signal.SIGKILL)
    source.wake()
    assert source.call("one", {}, Job()).status is Status.DONE


def test_a_silent_call_is_unknown_and_a_frozen_server_is_replaced(odd):
    with closing(McpSource(odd.spec(timeout=0.3))) as source:
        odd.set(answers={"one": {"sleep": 30}})
        result = source.call("one", {}, Job())
        assert (result.status, result.text) == (Status.UNKNOWN, "no answer from odd in 0.3 s")
        odd.set(frozen=odd.seen("starts")[0])
        source.wake()
        assert len(odd.seen("starts")) == 2
        assert odd.called("one") == [{}]


def test_progress_is_relayed_and_keeps_a_call_alive(odd):
    odd.set(answers={"one": {"progress": 15}})
    heard = []
    with closing(McpSource(odd.spec(timeout=1))) as source:
        result = source.call("one", {}, Job(progress=lambda done, total, message: heard.append((done, total))))
    assert result.status is Status.DONE
    assert heard == [(done, 15) for done in range(1, 16)]


def test_cancelling_tells_the_server(odd, source):
    odd.set(answers={"one": {"progress": 300}})
    cancel = threading.Event()
    assert source.call("one", {}, Job(progress=lambda *_: cancel.set(), cancelled=cancel)).status is Status.CANCELLED
    until(lambda: odd.seen("cancelled"), 5)


def test_noise_is_named_and_harmless(odd, source, capfd):
    odd.set(noisy=True)
    assert source.call("one", {}, Job()).status is Status.DONE
    assert source.noisy
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ({"is_error": True, "text": "no"}, Status.FAILED),
        ({"error": "unknown tool"}, Status.FAILED),
        ({"raw": {"content": 5}}, Status.UNKNOWN),
    ],
)
def test_errors_and_malformed_results(odd, source, answer, status):
    odd.set(answers={"one": answer})
    assert source.call("one", {}, Job()).status is status


def test_a_crash_is_told_with_its_last_words_and_no_secret(odd):
    odd.set(crash="bad token hunter2-hunter2")
    with pytest.raises(DeixisError, match=r"its process ended after writing “bad token \*\*\*”"):
        McpSource(odd.spec(env={"API_TOKEN": "hunter2-hunter2"})).describe()


def test_servers_in_trouble_take_nothing_else_down(odd, tmp_path):
    hung = Odd(tmp_path, "hung", hang=True)
    specs = [hung.spec(start_timeout=0.5), ServerSpec("absent", str(tmp_path / "nothing")), odd.spec()]
    with closing(LiveCatalog(map(McpSource, specs))) as catalog:
        assert len(catalog.table().tools) == 5
        assert catalog.problems["hung"] == "no answer in 0.5 s"
        assert "cannot start" in catalog.problems["absent"]
    assert not any(map(psutil.pid_exists, hung.seen("starts") + odd.seen("starts")))


@contextmanager
def demo_over_http(port):
    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([sys.executable, "-m", "deixis.builtin.demo", "--port", str(port)]) as server:
        try:
            until(listening)
            yield
        finally:
            server.kill()


def test_an_http_server_that_goes_away_and_comes_back():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    spec = ServerSpec("demo", url=f"http://127.0.0.1:{port}/mcp?key=sesame", headers={"Authorization": "Bearer abcd"})
    with closing(McpSource(spec)) as source:
        with demo_over_http(port):
            assert source.call("turn_on_tv", {}, Job()).status is Status.DONE
            assert source.call("get_tv_status", {}, Job()).data["power"] == "on"
            with pytest.raises(DeixisError, match="HTTP 404"):
                McpSource(ServerSpec("lost", url=f"http://127.0.0.1:{port}/elsewhere")).describe()
        with pytest.raises(DeixisError, match=rf"^no connection to 127.0.0.1:{port}$"):
            source.wake()
        with demo_over_http(port):
            assert source.call("get_tv_status", {}, Job()).data["power"] == "off"
