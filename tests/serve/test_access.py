"""Who gets in, and the limits. The application runs in this process, so that a client can have any address."""

import json
import shutil
import subprocess
from contextlib import closing

import pytest
from resident import furnish
from starlette.testclient import TestClient
from support import need

from deixis import DeixisError
from deixis.front.cli import main
from deixis.front.serve import api, page
from deixis.front.serve.app import build_app
from deixis.front.serve.command import parser
from deixis.front.serve.resident import Resident
from deixis.front.serve.settings import Settings
from deixis.front.serve.tokens import load_tokens, token_file

HERE, LAN = "127.0.0.1", "192.0.2.7"
OWNER_ROUTES = [route for route in (*api.ROUTES, *page.ROUTES) if route.path.startswith("/assistant/")]


@pytest.fixture
def resident(home, shared_cache):
    furnish(home, shared_cache)
    with closing(Resident(parser().parse_args([]), "")) as resident:
        yield resident


def client(resident, address=HERE, token=None, **settings):
    resident.reloader.settings = Settings(**settings)
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return TestClient(build_app(resident), "http://localhost:8370", headers=headers, client=(address, 40000))


def test_the_owners_routes_need_the_owners_token(resident):
    for token in (None, "wrong", resident.tokens.drop_in):
        http = client(resident, token=token, drop_in_needs_token=False)
        assert {http.request(min(route.methods), route.path).status_code for route in OWNER_ROUTES} == {401}
    assert client(resident, LAN, resident.tokens.owner).get("/assistant/history").status_code == 200
    assert client(resident, LAN).get("/").status_code == 200


def test_the_endpoint_needs_a_token_away_from_loopback(resident):
    for path in ("/api/tags", "/v1/models"):
        for address in (HERE, "::1", "::ffff:127.0.0.1"):
            assert client(resident, address, "any key").get(path).status_code == 200
        assert client(resident, LAN).get(path).status_code == 401
        assert client(resident, LAN, "any key").get(path).status_code == 401
        assert client(resident).get(path, headers={"X-Forwarded-For": LAN}).status_code == 401
        assert client(resident, LAN, resident.tokens.drop_in).get(path).status_code == 200
        assert client(resident, LAN, drop_in_needs_token=False).get(path).status_code == 200


def test_the_endpoint_runs_the_owners_tools_only_if_told_to_and_for_the_owner(resident, home):
    chat = {"messages": [{"role": "user", "content": "turn on the attic light"}]}
    for token, allowed in [(None, True), (resident.tokens.drop_in, True), (resident.tokens.owner, False)]:
        answer = client(resident, token=token, drop_in_runs_my_tools=allowed).post("/v1/chat/completions", json=chat)
        assert "No tool came" in answer.text
    assert not (home / "ledger").exists()
    client(resident, token=resident.tokens.owner, drop_in_runs_my_tools=True).post("/v1/chat/completions", json=chat)
    assert "on attic" in (home / "ledger").read_text()


def test_another_sites_page_is_refused(resident):
    http = client(resident, token=resident.tokens.owner, names=["deixis.example"])
    refused = [
        {"Origin": "https://other.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Host": "other.example:8370", "Origin": "http://other.example:8370"},
        {"Host": "localhost.other.example"},
        {"Host": "["},
        {"Sec-Fetch-Site": "cross-site"},
    ]
    admitted = [
        {"Origin": "http://localhost:8370", "Sec-Fetch-Site": "same-origin"},
        {"Host": "Deixis.example", "Origin": "https://deixis.example"},
        {"Host": "[::1]:8370"},
        {"Host": "192.0.2.1:8370"},
    ]
    for path in ("/assistant/status", "/api/tags"):
        assert [http.get(path, headers=one).status_code for one in refused] == [403] * len(refused)
        assert [http.get(path, headers=one).status_code for one in admitted] == [200] * len(admitted)
    link = http.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"})
    assert (link.status_code, "frame-ancestors 'none'" in link.headers["content-security-policy"]) == (200, True)


def test_a_client_over_its_rate_does_not_lock_the_owner_out(resident):
    http = client(resident, requests_per_minute=3)
    assert [http.get("/api/tags").status_code for _ in range(4)] == [200, 200, 200, 429]
    assert http.get("/api/tags", headers={"Authorization": f"Bearer {resident.tokens.owner}"}).status_code == 200


def test_confirmations_expire(resident, home, monkeypatch):
    monkeypatch.setattr("deixis.act.door.CONFIRMATION_LASTS", -1)
    http = client(resident, token=resident.tokens.owner)
    asked = http.post("/assistant/say", json={"text": "delete the VM web-01"}).json()
    late = {"conversation": asked["conversation"], "confirmation": asked["reply"]["confirmation"], "yes": True}
    assert "expired" in http.post("/assistant/confirm", json=late).json()["reply"]["text"]
    assert not (home / "ledger").exists()
    tools = [{"function": {"name": "delete_all_backups", "description": "Delete all the backups."}}]
    chat = {"messages": [{"role": "user", "content": "delete all the backups"}], "tools": tools, "stream": False}
    chat["messages"] += [http.post("/api/chat", json=chat).json()["message"], {"role": "user", "content": "yes"}]
    assert "expired" in http.post("/api/chat", json=chat).json()["message"]["content"]


def test_conversations_operations_and_audio_are_limited(resident, home, monkeypatch):
    monkeypatch.setattr("deixis.front.serve.resident.MOST_CONVERSATIONS", 2)
    monkeypatch.setattr("deixis.front.serve.operations.MOST_RUNNING", 2)
    http = client(resident, token=resident.tokens.owner)

    def say(text, **more):
        return http.post("/assistant/say", json={"text": text, **more})

    oldest, _, newest = (say("read the label").json()["conversation"] for _ in range(3))
    assert [say("read the label", conversation=one).status_code for one in (oldest, newest)] == [404, 200]
    assert [say("run the backup", wait=0).status_code for _ in range(3)] == [202, 202, 429]
    (home / "release").touch()
    assert http.post("/assistant/transcribe", content=bytes(api.LARGEST_AUDIO + 1)).status_code == 413


def test_a_reports_link_opens_that_report_alone(resident, home):
    folder = home / "state" / "lab" / "reports"
    folder.mkdir(parents=True)
    for name in ("été #1", "other"):
        (folder / f"{name}.html").write_text(name)
    listed = client(resident, token=resident.tokens.owner).get("/assistant/reports").json()["reports"]
    links, http = {one["name"]: one["url"] for one in listed}, client(resident)
    assert http.get(links["été #1"]).text == "été #1"
    assert http.get("/reports/other.html?" + links["été #1"].partition("?")[2]).status_code == 403
    assert http.get("/reports/other.html").status_code == 403


@pytest.mark.parametrize(
    ("stored", "cause"), [("", "damaged"), ('{"version": 1, "token": ""}', "damaged"), ('{"version": 2}', "newer")]
)
def test_a_token_file_that_cannot_be_trusted_is_refused(stored, cause):
    before = load_tokens()
    assert load_tokens() == before
    token_file().write_text(stored)
    with pytest.raises(DeixisError, match=cause):
        load_tokens()
    assert load_tokens(renew=True) != before


def test_it_writes_a_unit_that_systemd_accepts(tmp_path, monkeypatch, capsys):
    need(shutil.which("systemd-analyze"), "systemd-analyze")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("SOME_SECRET", "hunter2")
    monkeypatch.chdir(tmp_path)
    unit = tmp_path / "systemd" / "user" / "deixis.service"
    for port in ("1", "9000"):
        assert main(["serve", "--install", "--port", port, "--mcp", "100% $mine.json"]) == 0
    text = unit.read_text()
    assert f'"serve" "--port=9000" {json.dumps(f"--mcp={tmp_path}/100%% $$mine.json")}' in text
    assert "DEIXIS_HOME=" in text and "hunter2" not in text
    checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (checked.returncode, "deixis.service" in checked.stderr) == (0, False)
    unit.write_text("[Unit]\n")
    assert (main(["serve", "--install"]), unit.read_text()) == (2, "[Unit]\n")
