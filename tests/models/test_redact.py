"""Secrets go, and what a diagnosis needs stays."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deixis.models.redact import MARK, redact

KEY = "qW3rT9yUi0PaS8dF7gHj2KlZ"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("password: tulip", "tulip"),
        ("**Password**: correct horse battery", "battery"),
        ("RESTIC_PASSWORD=tulip restic check", "tulip"),
        ('{"apiKey": "tulip"}', "tulip"),
        ("db_pass=tulip", "tulip"),
        ("The router's admin password is tulip.", "tulip"),
        ("Changed the password of the NAS to tulip", "tulip"),
        ("Le mot de passe du wifi invité est coquelicot", "coquelicot"),
        ("Mot de passe : coquelicot", "coquelicot"),
        ("clé wifi : coquelicot", "coquelicot"),
        ("digicode 4821B", "4821B"),
        ("Service: grafana; User: admin; Password: tulip; Port: 3000", "tulip"),
        ("log in with password tul1p!", "tul1p"),
        ("login: admin / tulip", "tulip"),
        ("run it with --api-token tulip", "tulip"),
        ("postgres://app:tu@lip@db.lan/app", "lip"),
        ("https://cam.lan/still?token=tulip", "tulip"),
        ("curl -u admin:tulip http://nas.lan", "tulip"),
        ("mysql -u root -ptulip", "tulip"),
        ("Authorization: Bearer tulip", "tulip"),
        (f"PrivateKey = {KEY}=", KEY),
        (f"paste {KEY} there", KEY),
        ("use ghp_" + "a" * 30, "aaaa"),
        ("-----BEGIN OPENSSH PRIVATE KEY-----\ntulip\n-----END OPENSSH PRIVATE KEY-----", "tulip"),
    ],
)
def test_a_secret_is_blanked(text, secret):
    assert secret not in redact(text)
    assert MARK in redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "The NAS is at 192.168.4.20:5001, and backs up to /mnt/tank/backups/2031-04-02/photos_archive.",
        "2031-04-02: replaced disk 3 (WD80EFZX) after 14 reallocated sectors",
        "where do I keep the password?",
        "le ping passe par le lapin, c'est lent",
        "The key point is that spinning disks bypass the cache.",
        '{"load": 0.42, "memory_total": 33554432000, "disks": [{"mount": "/var/lib/libvirt/images2"}]}',
    ],
)
def test_the_rest_is_left_alone(text):
    assert redact(text) == text


def test_only_the_secret_of_a_row_goes():
    assert redact("User: admin; Password: tulip; Port: 3000") == f"User: admin; Password: {MARK}; Port: 3000"


def test_known_values_go_wherever_they_stand(monkeypatch):
    monkeypatch.setenv("HA_TOKEN", "marigold")
    assert redact("try marigold or bluebell", ["bluebell"]) == f"try {MARK} or {MARK}"


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(max_size=40), st.text("xyz0189!#", min_size=6, max_size=20), st.text(max_size=40))
def test_a_labelled_secret_goes_whatever_surrounds_it(before, secret, after):
    assert f"<{secret}>" not in redact(f"{before}\npassword: <{secret}> {after}")
