"""Tiers that sleep, hang, fail or give up, and the two APIs' traps."""

import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import closing
from dataclasses import replace

import pytest
from model_servers import DROP, HANG, TRICKLE, free_port
from support import need

from deixis.models import apis, cascade
from deixis.models.cascade import Cascade, recorded
from deixis.models.chat import Message, Miss, Outcome, Prompt, Tier

PROMPT = Prompt((Message("system", "Be brief."), Message("user", "ping")), 16)


def read(completion, tier):
    if completion.text == "NONE":
        raise Miss(Outcome.GAVE_UP)
    return completion.text


def ask(*tiers, deadline=20, prompt=PROMPT, cancelled=None):
    with closing(Cascade(tiers, deadline)) as made:
        return made.ask(tiers, prompt, read, cancelled)


def outcomes(consulted):
    return [attempt.outcome for attempt in consulted.attempts]


def test_the_first_tier_that_answers_is_the_last_asked(scripted):
    first, second = scripted("pong"), scripted("unused")
    consulted = ask(first.tier("a"), second.tier("b"))
    assert (consulted.value, consulted.tier, second.requests) == ("pong", "a", [])


@pytest.mark.parametrize("api", ["ollama", "openai"])
@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ("NONE", Outcome.GAVE_UP),
        (DROP, Outcome.ERROR),
        ((500, {"error": "runner crashed"}), Outcome.ERROR),
        ((429, {"error": {"message": "slow down"}}), Outcome.ERROR),
        ((302, b""), Outcome.ERROR),
        ((200, b"<html>a captive portal</html>"), Outcome.ERROR),
        ((200, b"[" * 100_000), Outcome.ERROR),
        ((200, b" " * 5_000_000), Outcome.ERROR),
        ((200, {"choices": [], "message": None}), Outcome.ERROR),
        ((200, {"choices": [{"message": {"content": 7}}], "message": {"content": 7}}), Outcome.ERROR),
        ((400, {"error": {"message": "This model's maximum context length is 8 tokens"}}), Outcome.OVERFLOW),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_tier_that_fails_hands_over(scripted, api, reply, outcome):
    consulted = ask(scripted(reply).tier("a", api), scripted("pong").tier("b"))
    assert (outcomes(consulted), consulted.tier) == ([outcome, Outcome.ANSWERED], "b")


@pytest.mark.parametrize("fault", [HANG, TRICKLE], ids=["hang", "trickle"])
def test_a_tier_that_hangs_leaves_time_for_the_next(scripted, fault):
    consulted = ask(scripted(fault).tier("a"), scripted("pong").tier("b"), deadline=1.6)
    assert (outcomes(consulted), consulted.value) == ([Outcome.TIMEOUT, Outcome.ANSWERED], "pong")


def test_the_deadline_covers_every_tier(scripted):
    late = scripted("too late")
    consulted = ask(scripted(HANG).tier("a", timeout=600), late.tier("b"), deadline=0.2)
    assert (consulted.value, consulted.tier, late.requests) == (None, "", [])
    assert [(one.outcome, one.called) for one in consulted.attempts] == [("timeout", True), ("timeout", False)]


def test_a_host_that_drops_packets_is_asleep_not_hung(scripted):
    with socket.create_server(("127.0.0.1", 0), backlog=0) as full, socket.create_connection(full.getsockname()):
        silent = Tier(name="a", api="ollama", url=f"http://127.0.0.1:{full.getsockname()[1]}", model="m")
        assert outcomes(ask(silent, scripted("pong").tier("b"))) == [Outcome.ASLEEP, Outcome.ANSWERED]


@pytest.mark.parametrize("api", ["ollama", "openai"])
def test_a_sleeping_tier_is_paid_for_once_and_comes_back_by_itself(scripted, monkeypatch, api):
    monkeypatch.setattr(cascade, "FIRST_RETRY", 0.02)
    monkeypatch.setattr(cascade, "LAST_RETRY", 0.05)
    port = free_port()
    tiers = Tier(name="a", api=api, url=f"http://127.0.0.1:{port}", model="m"), scripted("small").tier("b")
    with closing(Cascade(tiers)) as made:
        turns = [made.ask(tiers, PROMPT, read) for _ in range(2)]
        assert [(turn.attempts[0].called, turn.tier) for turn in turns] == [(True, "b"), (False, "b")]
        scripted("big", port=port)
        end = time.monotonic() + 20
        while (turn := made.ask(tiers, PROMPT, read)).tier != "a" and time.monotonic() < end:
            time.sleep(0.02)
    assert turn.value == "big"


def test_cancelling_stops_the_whole_cascade(scripted):
    cancelled = threading.Event()
    first = scripted(lambda request: cancelled.set() or HANG)
    assert outcomes(ask(first.tier("a"), scripted("pong").tier("b"), cancelled=cancelled)) == [Outcome.CANCELLED]


def test_each_attempt_is_recorded_with_its_exact_prompt_and_reply(scripted):
    first = scripted("NONE")
    with recorded() as outer, recorded() as attempts:
        ask(first.tier("a"), scripted(DROP).tier("b"), scripted(" pong\n").tier("c"))
    ask(first.tier("a"))
    assert outer == attempts
    assert [(one.tier, one.reply, one.outcome.technical) for one in attempts] == [
        ("a", "NONE", False),
        ("b", None, True),
        ("c", " pong\n", False),
    ]
    assert [message._asdict() for message in attempts[0].prompt] == first.requests[0]["messages"]


def test_a_prompt_too_long_for_one_tier_goes_whole_to_the_next(scripted):
    small, large, text = scripted("cut"), scripted("pong"), "word " * 400
    consulted = ask(small.tier("a", context=512), large.tier("b"), prompt=Prompt((Message("user", text),), 16))
    assert (outcomes(consulted), small.requests) == ([Outcome.OVERFLOW, Outcome.ANSWERED], [])
    assert large.requests[0]["messages"][0]["content"] == text


def test_a_server_that_admits_cutting_the_prompt_is_not_believed(scripted):
    server = scripted((200, {"choices": [{"message": {"content": "pong"}}], "usage": {"prompt_tokens": 64}}))
    assert outcomes(ask(server.tier(), prompt=Prompt((Message("user", "word " * 400),), 16))) == [Outcome.OVERFLOW]


def test_a_hosted_model_that_refuses_some_parameters_is_asked_without_them(scripted):
    def picky(request):
        refused = next((name for name in ("max_tokens", "temperature", "logprobs") if name in request), None)
        return (400, {"error": {"message": f"Unsupported parameter: '{refused}'"}}) if refused else "pong"

    server = scripted(picky)
    assert ask(server.tier(key="k-123"), prompt=replace(PROMPT, logprobs=True)).value == "pong"
    assert server.requests[-1]["max_completion_tokens"] == 16
    assert "top_logprobs" not in server.requests[-1]
    assert server.headers[-1]["Authorization"] == "Bearer k-123"


def test_a_hosted_api_gets_the_key_only_once_its_certificate_is_trusted(scripted, tmp_path, monkeypatch):
    need(shutil.which("openssl"), "openssl")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", key, "-out", certificate]
    subprocess.run([*make, "-subj", "/CN=t", "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server = scripted("pong", tls=tls)
    assert ("CERTIFICATE_VERIFY_FAILED" in ask(server.tier(key="k")).attempts[0].detail, server.headers) == (True, [])
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert ask(server.tier(key="k")).value == "pong"


@pytest.mark.parametrize("status", [400, 401])
def test_the_key_stays_out_of_errors(scripted, status):
    tier = scripted((status, {"error": {"message": "Incorrect key: sesame-77"}})).tier(key="sesame-77")
    assert "sesame" not in repr((ask(tier), tier))


def test_a_reasoning_models_thoughts_are_not_its_reply(scripted):
    server = scripted("<think>stop()\nor not?</think>\n\nstart()")
    assert apis.spoken(apis.complete(server.tier(api="ollama"), PROMPT, 20)) == "start()"
    assert (server.requests[0]["think"], server.requests[0]["truncate"]) == (False, False)
