"""A job on restic. Its snapshots carry the tag "deixis-<job>"."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from deixis.builtin.backups.plan import Archive, Backup, json_objects, local_time
from deixis.builtin.outcome import Failure
from deixis.builtin.process import Finished, follow
from deixis.packs.replies import say
from deixis.table.model import Json
from deixis.table.source import Job

INCOMPLETE = 3  # exit status: a snapshot was saved without some files
_PACKS = re.compile(r"(\d+) / (\d+) packs")


class Restic(Backup):
    PASSWORD = "RESTIC_PASSWORD"
    PASSWORDS = (PASSWORD, "RESTIC_PASSWORD_FILE", "RESTIC_PASSWORD_COMMAND")
    SIGNS: ClassVar = {
        "locked": "repository is already locked",
        "wrong_password": "wrong password",
        "no_password": "empty password|unable to read password",
        "no_repository": "repository does not exist|config: no such file|specified key does not exist",
    }

    def archives(self, job: Job) -> list[Archive]:
        return _archives(json.loads(self._output(job, "snapshots", "--json", "--no-lock", *self._mine())))

    def save(self, job: Job) -> tuple[str, int]:
        options = [f"--tag=deixis-{self.slug}", *(f"--exclude={pattern}" for pattern in self.excludes)]
        words = ("backup", "--json", *options, "--", *map(str, self.sources))
        finished = self._run(job, *words, on_line=self._meter(job, "saving", "bytes_done"))
        if finished.code == INCOMPLETE:
            unread = [event["item"] for event in json_objects(finished.err) if event.get("item")]
            raise Failure("backups.incomplete", cause=", ".join(list(dict.fromkeys(unread))[:3]) or finished.cause)
        for event in json_objects(self.checked(finished, _complaints(finished))):
            if event.get("message_type") == "summary":
                return event["snapshot_id"][:8], event["total_files_processed"]
        raise Failure("backups.not_saved", name=self.name)

    def verify(self, job: Job) -> None:
        def on_line(line: str) -> bool:
            if counts := _PACKS.search(line):
                job.progress(int(counts[1]), int(counts[2]), say(job.language, "backups.verifying", name=self.name))
            return bool(counts)

        self._output(job, "check", "--read-data", on_line=on_line)

    def expired(self, job: Job) -> list[Archive]:
        grouping = [] if self.section.whole_repository else ["--group-by=host"]  # a job's sources may change
        out = self._output(job, "forget", "--dry-run", "--json", *self._mine(), *grouping, *self.retention())
        return _archives([one for group in json.loads(out or "[]") or () for one in group["remove"] or ()])

    def remove(self, archives: list[Archive], job: Job) -> None:
        self._output(job, "forget", "--prune", *(archive.name for archive in archives))

    def restore(self, archive: Archive, folder: Path, job: Job) -> None:
        words = ("restore", "--json", "--verify", f"--target={folder}", archive.name)
        self._output(job, *words, on_line=self._meter(job, "restoring", "bytes_restored"))

    def environment(self) -> dict[str, str]:
        if not self.password_file:
            return super().environment()
        return self.inherited() | {"RESTIC_PASSWORD_FILE": str(self.password_file)}  # read as it was for `restic init`

    def _mine(self) -> list[str]:
        return [] if self.section.whole_repository else [f"--tag=deixis-{self.slug}"]

    def _meter(self, job: Job, key: str, field: str) -> Callable[[str], bool]:
        message = say(job.language, f"backups.{key}", name=self.name)

        def on_line(line: str) -> bool:
            for event in json_objects(line):
                if event.get("message_type") == "status":
                    job.progress(event.get(field, 0), event.get("total_bytes"), message)
                    return True
            return False

        return on_line

    def _run(self, job: Job, *words: str, on_line: Callable[[str], bool] = lambda line: False) -> Finished:
        env = self.environment() | {"RESTIC_REPOSITORY": self.repository, "RESTIC_PROGRESS_FPS": "2"}
        env.pop("RESTIC_REPOSITORY_FILE", None)
        return follow(["restic", *words], job.cancelled, env=env, on_line=on_line)

    def _output(self, job: Job, *words: str, on_line: Callable[[str], bool] = lambda line: False) -> str:
        finished = self._run(job, *words, on_line=on_line)
        return self.checked(finished, _complaints(finished))


def _archives(snapshots: list[Json] | None) -> list[Archive]:
    return sorted(Archive(local_time(one["time"]), one["id"][:8], one["id"]) for one in snapshots or ())


def _complaints(finished: Finished) -> list[str]:
    """Fatal errors are text in old releases and JSON in recent ones."""
    return [str(next(json_objects(line), {}).get("message", line)) for line in finished.err.splitlines()]
