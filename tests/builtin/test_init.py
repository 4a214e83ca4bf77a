"""`deixis init`, in a throwaway home."""

import io
import json
import re
import shutil
import socket
import sys
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs import script

from deixis.builtin import FACTORIES
from deixis.config import Config, config_path, load_config
from deixis.front.cli import main
from deixis.front.init.document import EXAMPLES, document
from deixis.lazy import load

TAGS = [
    {"name": "large:8b", "size": 5000},
    {"name": "small:1b", "size": 900},
    {"name": "huge:70b", "size": 40000},
    {"name": "minilm", "size": 40, "details": {"family": "bert"}},
    {"name": "giant:cloud", "size": 1, "remote_host": "https://cloud.invalid"},
]


@pytest.fixture(autouse=True)
def user(tmp_path, programs, monkeypatch):
    """A home with nothing in it, no program, and no Ollama."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME")
    monkeypatch.delenv("LIBVIRT_DEFAULT_URI", raising=False)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setattr(sys, "platform", "linux")
    if virsh := shutil.which("virsh"):
        (programs / "virsh").symlink_to(virsh)
    monkeypatch.setenv("PATH", str(programs))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{closed.getsockname()[1]}")
        yield tmp_path


@pytest.fixture
def ollama(user, monkeypatch):
    class Tags(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == "/api/tags" else 404)
            self.end_headers()
            self.wfile.write(json.dumps({"models": TAGS}).encode())

    with HTTPServer(("127.0.0.1", 0), Tags) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{server.server_port}")
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def written():
    return tomllib.loads(config_path().read_text())


def test_a_bare_machine_and_no_answer(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO(""))
    assert main(["init"]) == 0
    assert load_config().data == {"version": 1}
    assert config_path().stat().st_mode & 0o077 == 0
    assert capsys.readouterr().out.endswith('Try:\n  deixis "how much memory is free?"\n')


def test_it_never_overwrites(capsys):
    config_path().write_text("# mine")
    assert main(["init", "--yes"]) == 2
    assert "already exists" in capsys.readouterr().err
    assert main(["init", "--yes", "--print"]) == 0
    assert tomllib.loads(capsys.readouterr().out) == {"version": 1}
    assert config_path().read_text() == "# mine"


def test_it_finds_what_is_there(user, ollama, hypervisor, monkeypatch, capsys):
    for name, text in {
        ".config/Claude/claude_desktop_config.json": '\ufeff{"mcpServers": {"time": {"command": "uvx"},}}',
        ".cursor/mcp.json": "{ broken",
        ".config/obsidian/obsidian.json": json.dumps({"vaults": {"a1": {"path": str(user / "Mémo")}}}),
        "Mémo/nas.md": "# NAS",
    }.items():
        (user / name).parent.mkdir(parents=True)
        (user / name).write_text(text)
    monkeypatch.setenv("LIBVIRT_DEFAULT_URI", hypervisor.uri)
    hypervisor.define("web-01", hypervisor.images / "web-01.qcow2")
    assert main(["init", "--yes", "--language", "fr"]) == 0
    assert written() == {
        "version": 1,
        "mcp_files": ["~/.config/Claude/claude_desktop_config.json"],
        "vms": {"uri": hypervisor.uri},
        "notes": {"folders": ["~/Mémo"]},
        "models": [{"api": "ollama", "url": ollama, "model": model} for model in ("small:1b", "large:8b")],
    }
    assert 'deixis "est-ce que web-01 tourne ?"' in capsys.readouterr().out


def test_it_asks_for_the_rest(user, programs, monkeypatch, capsys):
    for program in ("systemctl", "restic", "borg"):
        script(programs, program, "exit 1")
    (user / "My notes").mkdir()
    (user / "secret").touch()
    monkeypatch.chdir(user)
    answers = [
        *("", "'My notes'"),
        *("home.invalid", "http://home.invalid:8123/", "eyJ-a-pasted-token", "~/secret"),
        *("le nas", "me@nas.invalid", ""),
        *("nginx *", "nginx, caddy"),
        *("Photos d'été", "Borg", "repository", "My notes", "secret", ""),
    ]
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(answers)))
    assert main(["init"]) == 0
    job = {"tool": "borg", "repository": "~/repository", "sources": ["~/My notes"], "password_file": "~/secret"}
    assert written() == {
        "version": 1,
        "notes": {"folders": ["~/My notes"]},
        "home_assistant": {"url": "http://home.invalid:8123", "token_file": "~/secret"},
        "hosts": {"le nas": "me@nas.invalid"},
        "desk": {"services": ["nginx", "caddy"]},
        "backups": {"Photos d'été": job},
    }
    assert "eyJ" not in capsys.readouterr().out


@pytest.mark.parametrize("language", ["en", "fr"])
def test_the_commented_examples_are_valid(language):
    data = tomllib.loads(re.sub(r"(?m)^# (\[|\w+ = )", r"\1", document({}, language)))
    assert data == {"version": 1, **EXAMPLES}
    mine = [factory for factory in FACTORIES if re.search("desk|machine|vms|backups", factory)]
    assert [load(factory)(Config(data)).name for factory in mine] == ["desk", "machine", "vms", "backups"]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.dictionaries(st.text(), st.text(), min_size=1))
def test_any_answer_stays_text(hosts):
    assert tomllib.loads(document({"hosts": hosts}, "en")) == {"version": 1, "hosts": hosts}
