"""The backup tools on real restic and borg repositories."""

import json
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs import call, configured, eventually, script

from deixis.builtin import backups
from deixis.builtin.backups.plan import json_objects, slug
from deixis.builtin.backups.record import Record
from deixis.errors import DeixisError
from deixis.table.source import Job, Status

SCRIPTED = '[backups.photos]\ntool = "restic"\nrepository = "repository"\nsources = "bin"\n'


def built(text, folder=None):
    return backups.build(configured(text, folder))


def test_absent_without_a_job():
    assert built("") is None


def test_save_prune_restore_and_verify(repository):
    box = built(repository.section() + repository.section("photos-old"))
    other = call(box, "run_backup", name="photos-old").data["id"]
    first = call(box, "run_backup", name="photos").data["id"]
    (repository.source / "été.jpg").write_text("rain")
    second = call(box, "run_backup", Job("fr"), name="photos")
    assert second.text.startswith("Sauvegarde de photos terminée : 1 fichier")

    restored = Path(call(box, "restore_backup", name="photos", backup_id=first).data["folder"])
    assert [path.read_text() for path in restored.rglob("*") if path.is_file()] == ["sun"]
    assert "already exists" in call(box, "restore_backup", name="photos", folder=str(repository.source)).text
    assert (repository.source / "été.jpg").read_text() == "rain"

    preview = call(box, "prune_backups", name="photos")
    assert (preview.status, [row["id"] for row in preview.data]) == (Status.FAILED, [first])
    assert len(repository.ids()) == 3
    assert call(box, "prune_backups", name="photos").text == "Deleted 1 backup of photos; 1 kept."
    assert repository.ids() == sorted([other, second.data["id"]])

    assert call(box, "verify_backup", name="photos").status is Status.DONE
    files = (path for path in (repository.path / "data").rglob("*") if path.is_file())
    largest = max(files, key=lambda path: path.stat().st_size)
    damaged = bytearray(largest.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    largest.chmod(0o600)
    largest.write_bytes(damaged)
    assert call(box, "verify_backup", name="photos").status is Status.FAILED


def test_failures_name_their_cause(repository, monkeypatch):
    monkeypatch.setenv("OLD_SECRET", "not this one")
    (repository.folder / "mount").mkdir()
    for changes, cause in (
        ({"sources": [str(repository.source), str(repository.folder / "gone")]}, "gone is missing"),
        ({"sources": [str(repository.folder / "mount")]}, "mounted"),
        ({"repository": str(repository.folder / "gone")}, "There is no repository"),
        ({"password_file": "", "password_env": "OLD_SECRET"}, "is wrong"),
        ({"password_file": "", "password_env": "UNSET_SECRET"}, "UNSET_SECRET"),
        ({"password_file": "", "password_command": "false"}, "password command"),
        ({"password_file": ""}, "needs a password"),
    ):
        result = call(built(repository.section(**changes)), "run_backup", name="photos")
        assert (result.status, cause in result.text) == (Status.FAILED, True), result.text
    box = built(repository.section(password_file="", password_command=["echo", repository.PASSWORD]))
    status = call(box, "backup_status", Job("fr")).text
    assert status.startswith("photos : Aucune sauvegarde pour l'instant. La dernière exécution a échoué")
    assert "demande un mot de passe" in status


def test_a_locked_repository(repository):
    box = built(repository.section())
    restic = repository.tool == "restic"
    if restic:
        repository.run("backup", "--tag=deixis-photos", repository.source)
    holder = ["restic", "backup", "--stdin"] if restic else ["borg", "with-lock", "::", "cat"]
    with subprocess.Popen(holder, env=repository.env, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL):
        eventually(lambda: any(repository.path.glob("locks/*" if restic else "lock.exclusive")))
        result = call(box, "verify_backup" if restic else "run_backup", name="photos")
    assert (result.status, "is locked" in result.text) == (Status.FAILED, True), result.text


def test_progress_then_cancellation(repository):
    with (repository.source / "film.mkv").open("wb") as film:
        film.truncate(2**38)
    box = built(repository.section())
    job = Job(progress=lambda done, total, message: message == "Backing up photos" and done and job.cancelled.set())
    with_children = set(psutil.Process().children())
    assert call(box, "run_backup", job, name="photos").status is Status.CANCELLED
    assert set(psutil.Process().children()) <= with_children
    assert not [*repository.path.glob("locks/*"), *repository.path.glob("lock.exclusive")]
    assert "No backup yet. The last run was cancelled" in call(box, "backup_status", name="photos").text


def test_a_killed_run_is_told_as_interrupted(programs, tmp_path):
    script(programs, "restic", "echo []")
    box = built(SCRIPTED, tmp_path)
    code = "from deixis.builtin.backups.record import Record\nwith Record('photos').running('photos'): input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE) as process:
        eventually((Record("photos")._folder / "run.json").exists)
        assert "has been running" in call(box, "backup_status").text
        assert "already being backed up" in call(box, "run_backup", name="photos").text
        process.kill()
    assert "was interrupted" in call(box, "backup_status").text


@pytest.mark.parametrize(
    ("stderr", "code", "told"),
    [
        ({"message_type": "error", "item": "/srv/private"}, 3, "incomplete. Could not read: /srv/private"),
        ({"message_type": "exit_error", "message": "Fatal: wrong password or no key found"}, 12, "is wrong"),
        ({"message_type": "exit_error", "message": "Fatal: rest:https://me:hunter2@nas/ is full"}, 1, "me:***@nas"),
        ({}, 0, "not in the repository"),
    ],
)
def test_what_restic_may_answer(programs, tmp_path, stderr, code, told):
    script(programs, "restic", f"echo '{json.dumps(stderr)}' >&2; exit {code}")
    result = call(built(SCRIPTED, tmp_path), "run_backup", name="photos")
    assert (result.status, told in result.text) == (Status.FAILED, True), result.text


def test_a_day_without_a_backup_is_not_replaced_by_another(programs, tmp_path):
    log = script(programs, "restic", """echo '[{"time": "2020-01-15T12:00:00.123456789Z", "id": "0123456789"}]'""")
    box = built(SCRIPTED + 'restore_folder = "out"', tmp_path)
    assert "has no backup for" in call(box, "restore_backup", name="photos", day="yesterday").text
    assert "restore" not in log.read_text()
    assert [row["id"] for row in call(box, "list_backups").data] == ["01234567"]
    assert "no retention rules" in call(box, "preview_prune", name="photos").text


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (SCRIPTED + 'password = "secret"', "photos.password: unknown key"),
        (SCRIPTED + 'password_env = "A"\npassword_file = "b"', "only one"),
        (SCRIPTED + "keep = { dayly = 3 }", "keep.dayly"),
        (SCRIPTED + SCRIPTED.replace("photos", "Photos"), "backups.Photos"),
    ],
)
def test_a_bad_job_is_named(text, key):
    with pytest.raises(DeixisError, match=key):
        built(text)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text(), st.dictionaries(st.text(), st.integers()))
def test_events_are_found_among_any_noise(noise, event):
    assert list(json_objects(f"{noise}\n{json.dumps(event)}"))[-1] == event
    assert not set(slug(noise)) & set("/*?[]{},: ")
