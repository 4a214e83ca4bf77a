"""A job on borg 1.2 or 1.4. Its archives are called "deixis-<job>-<time>-<host>"."""

import json
import re
import signal
import socket
from datetime import datetime
from pathlib import Path
from typing import ClassVar

from deixis.builtin.backups.plan import Archive, Backup, json_objects, local_time, slug
from deixis.builtin.outcome import Failure
from deixis.builtin.process import Finished, follow
from deixis.packs.replies import say
from deixis.table.source import Job

WARNING = 1  # exit status: it went to the end, but something is amiss
_ANY_TIME = "????????T??????.???"


class Borg(Backup):
    PASSWORD = "BORG_PASSPHRASE"
    PASSWORDS = (PASSWORD, "BORG_PASSCOMMAND", "BORG_PASSPHRASE_FD")
    SIGNS: ClassVar = {
        "locked": "Failed to create/acquire the lock",
        "wrong_password": "passphrase supplied .* is incorrect",
        "no_password": "can not acquire a passphrase",
        "no_repository": "Repository .* does not exist|is not a valid repository",
    }

    def archives(self, job: Job) -> list[Archive]:
        listed = json.loads(self._output(job, "reading", "list", "--json", *self._mine("*")))["archives"]
        return sorted(Archive(local_time(one["start"]), one["id"][:8], one["name"]) for one in listed)

    def save(self, job: Job) -> tuple[str, int]:
        time = f"{datetime.now():%Y%m%dT%H%M%S.%f}"[: len(_ANY_TIME)]
        excludes = [f"--exclude={_anywhere(pattern)}" for pattern in self.excludes]
        archive = f"::deixis-{self.slug}-{time}-{slug(socket.gethostname())}"
        words = ("create", "--json", "--progress", *excludes, "--", archive, *map(str, self.sources))
        finished = self._run(job, "saving", *words)
        complaints = _complaints(finished)
        if finished.code == WARNING:
            if unread := [one for one in complaints if "file changed while we backed it up" not in one]:
                raise Failure("backups.incomplete", cause=", ".join(unread[:3]))
        else:
            self.checked(finished, complaints)
        saved = json.loads(finished.out)["archive"]
        return saved["id"][:8], saved["stats"]["nfiles"]

    def verify(self, job: Job) -> None:
        self._output(job, "verifying", "check", "--verify-data", "--progress")

    def expired(self, job: Job) -> list[Archive]:
        mine = self._mine(slug(socket.gethostname()))
        finished = self._run(job, "reading", "prune", "--dry-run", "--list", *mine, *self.retention())
        self.checked(finished, _complaints(finished))
        messages = "\n".join(str(event.get("message")) for event in json_objects(finished.err))
        ids = re.findall(r"^Would prune:.*\[([0-9a-f]{8})[0-9a-f]{56}\]$", messages, re.MULTILINE)
        return [archive for archive in self.archives(job) if archive.id in ids]

    def remove(self, archives: list[Archive], job: Job) -> None:
        if archives:  # with none, `delete` would mean the whole repository
            first, *others = (archive.name for archive in archives)
            self._output(job, "pruning", "delete", "--", f"::{first}", *others)
            self._output(job, "pruning", "compact", "--progress")

    def restore(self, archive: Archive, folder: Path, job: Job) -> None:
        self._output(job, "restoring", "extract", "--progress", f"::{archive.name}", cwd=folder)

    def _mine(self, host: str) -> list[str]:
        return [] if self.section.whole_repository else [f"--glob-archives=deixis-{self.slug}-{_ANY_TIME}-{host}"]

    def _run(self, job: Job, doing: str, *words: str, cwd: Path | None = None) -> Finished:
        message = say(job.language, f"backups.{doing}", name=self.name)

        def on_line(line: str) -> bool:
            event = next(json_objects(line), {})
            if "original_size" in event:
                job.progress(event["original_size"], None, message)
            elif event.get("total"):
                job.progress(event["current"], event["total"], message)
            return "progress" in event.get("type", "")

        env = self.environment() | {"BORG_REPO": self.repository, "BORG_EXIT_CODES": "legacy"}
        argv, stop = ["borg", "--log-json", *words], signal.SIGTERM  # on SIGINT it would finish its current file
        return follow(argv, job.cancelled, env=env, cwd=cwd, on_line=on_line, stop_with=stop)

    def _output(self, job: Job, doing: str, *words: str, cwd: Path | None = None) -> str:
        finished = self._run(job, doing, *words, cwd=cwd)
        return self.checked(finished, _complaints(finished))


def _anywhere(pattern: str) -> str:
    """A relative pattern matches at any depth, as it does for restic."""
    return f"sh:{pattern}" if pattern.startswith("/") else f"sh:**/{pattern}"


def _complaints(finished: Finished) -> list[str]:
    events = [next(json_objects(line), {"message": line}) for line in finished.err.splitlines()]
    messages = [str(event.get("message", "")) for event in events if event.get("levelname") not in ("INFO", "DEBUG")]
    return [message for message in messages if message and not re.match("Traceback|Platform:|Local Exc", message)]
