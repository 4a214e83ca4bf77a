"""The tools on backup jobs."""

import time
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from deixis.builtin.backups.borg import Borg
from deixis.builtin.backups.plan import Archive, Backup, BackupSection
from deixis.builtin.backups.record import Record
from deixis.builtin.backups.restic import Restic
from deixis.builtin.kit import Builtin
from deixis.builtin.outcome import Cancelled, Failure, counted, duration, reply, table
from deixis.config import Config
from deixis.errors import DeixisError
from deixis.packs.replies import say
from deixis.table.model import Item, Risk
from deixis.table.source import Job, Result, Status
from deixis.table.toolbox import Names

Name = Annotated[str, Names("backup"), Field(description="The name of the backup job")]
AnyName = Annotated[str | None, Names("backup"), Field(description="The name of the backup job; all by default")]
Version = Annotated[str | None, Field(description="The id or date (YYYY-MM-DD) of the backup; the latest by default")]
Day = Annotated[Literal["today", "yesterday"] | None, Field(description="The day of the backup")]
Folder = Annotated[str | None, Field(description="The path of a new folder to restore into")]


class _Jobs(dict[str, Backup]):
    def __missing__(self, name: str) -> Backup:
        raise Failure("backups.unknown", name=name)


def toolbox(config: Config) -> Builtin:
    jobs = _Jobs()
    for name, section in config.get("backups", dict[str, BackupSection], {}).items():
        backup = (Restic if section.tool == "restic" else Borg)(name, section, config)
        if not backup.slug or any(backup.slug == other.slug for other in jobs.values()):
            raise config.error(f"backups.{name}", "a job's name needs letters or digits that set it apart")
        jobs[name] = backup
    box = Builtin("backups", "Backups of files, on restic and borg")
    box.names("backup")(lambda: [Item(name, (name, *backup.section.aliases)) for name, backup in jobs.items()])
    _offer_reading(box, jobs)
    _offer_saving(box, jobs)
    _offer_pruning(box, jobs)
    return box


def _begin(backup: Backup, doing: str, job: Job) -> None:
    job.progress(0, None, say(job.language, f"backups.{doing}", name=backup.name))


def _row(archive: Archive, language: str) -> dict[str, str]:
    age = duration(language, time.time() - archive.time.timestamp())
    return {"id": archive.id, "date": f"{archive.time:%Y-%m-%d %H:%M}", "age": age}


def _offer_reading(box: Builtin, jobs: _Jobs) -> None:
    @box.offer(Risk.READ)
    def list_backups(job: Job, name: AnyName = None) -> Result:
        """List the saved backups, with their dates."""
        chosen = [jobs[name]] if name else jobs.values()
        rows = [{"job": one.name, **_row(archive, job.language)} for one in chosen for archive in one.archives(job)]
        return table(job, "backups.list", rows, backups=counted(job.language, "backups.backup", len(rows)))

    @box.offer(Risk.READ)
    def backup_status(job: Job, name: AnyName = None) -> Result:
        """Get the status of the last backup: when it ran, how old it is, and whether it succeeded."""
        told = [_status(backup, job) for backup in ([jobs[name]] if name else jobs.values())]
        readable = all(readable for readable, _ in told)
        return Result(Status.DONE if readable else Status.FAILED, "\n".join(line for _, line in told), worded=True)

    @box.offer(Risk.READ)
    def verify_backup(name: Name, job: Job) -> Result:
        """Verify (check) the integrity of a backup."""
        _begin(jobs[name], "verifying", job)
        count = len(jobs[name].archives(job))
        if not count:
            raise Failure("backups.nothing_saved", name=name)
        jobs[name].verify(job)
        return reply(job, "backups.verified", {"name": name}, backups=counted(job.language, "backups.backup", count))


def _status(backup: Backup, job: Job) -> tuple[bool, str]:
    """Whether the repository could be read, and a line. A backup made since a failed run supersedes it."""
    language, run = job.language, Record(backup.slug).last_run()
    parts, readable = [], True
    try:
        if archives := backup.archives(job):
            parts.append(say(language, "backups.last", **_row(archives[-1], language)))
            if run.get("status") != "running" and run.get("time", 0) < archives[-1].time.timestamp() - 60:
                run = {}
        else:
            parts.append(say(language, "backups.never"))
    except Cancelled:
        raise
    except DeixisError as error:
        if run.get("status") != "running":  # borg locks its readers out while it saves
            readable = False
            parts.append(error.words(language) if isinstance(error, Failure) else f"{error}.")
    if run:
        age, cause = duration(language, time.time() - run["time"]), run.get("cause", {}).get(language, "")
        parts.append(say(language, f"backups.run_{run['status']}", age=age, cause=cause))
    return readable, say(language, "backups.status", name=backup.name, status=" ".join(parts))


def _offer_saving(box: Builtin, jobs: _Jobs) -> None:
    @box.offer(Risk.REVERSIBLE)
    def run_backup(name: Name, job: Job) -> Result:
        """Run a backup job now: back up its files."""
        backup = jobs[name]
        with Record(backup.slug).running(name):
            backup.check_sources()
            _begin(backup, "saving", job)
            saved, files = backup.save(job)
            if saved not in (archive.id for archive in backup.archives(Job(job.language))):  # too late to cancel
                raise Failure("backups.not_saved", name=name)
        data = {"name": name, "id": saved, "files": files}
        return reply(job, "backups.saved", data, files=counted(job.language, "backups.file", files))

    @box.offer(Risk.REVERSIBLE)
    def restore_backup(
        name: Name, job: Job, backup_id: Version = None, day: Day = None, folder: Folder = None
    ) -> Result:
        """Restore the files of a backup into a new folder. Nothing is overwritten."""
        backup = jobs[name]
        target = Path(folder).expanduser() if folder else Path(f"{backup.slug}-{datetime.now():%Y%m%d-%H%M%S}")
        target = backup.restore_folder / target
        if target.is_symlink() or target.exists():
            raise Failure("backups.folder_exists", folder=target)
        _begin(backup, "restoring", job)
        when = str(date.today() - timedelta(days=day == "yesterday")) if day else None
        archive = _choose(backup, backup_id or when, job)
        target.mkdir(mode=0o700, parents=True)
        try:
            backup.restore(archive, target, job)
        except BaseException:
            with suppress(OSError):  # what was rescued is kept, under a name that cannot pass for the whole
                target.rename(f"{target}.incomplete") if any(target.iterdir()) else target.rmdir()
            raise
        files = sum(path.is_file() for path in target.rglob("*"))
        data = {"name": name, "folder": str(target), "files": files, **_row(archive, job.language)}
        return reply(job, "backups.restored", data, files=counted(job.language, "backups.file", files))


def _choose(backup: Backup, wanted: str | None, job: Job) -> Archive:
    archives = backup.archives(job)
    if not archives:
        raise Failure("backups.nothing_saved", name=backup.name)
    for archive in reversed(archives):
        if not wanted or wanted in (archive.id, archive.name, str(archive.time.date())):
            return archive
    raise Failure("backups.no_such_backup", name=backup.name, wanted=wanted)


def _offer_pruning(box: Builtin, jobs: _Jobs) -> None:
    def preview(backup: Backup, expired: list[Archive], key: str, job: Job) -> Result:
        if not expired:
            return reply(job, "backups.nothing_to_prune", [], name=backup.name)
        Record(backup.slug).note_preview([archive.id for archive in expired])
        rows = [_row(archive, job.language) for archive in expired]
        return table(job, key, rows, name=backup.name, backups=counted(job.language, "backups.backup", len(rows)))

    @box.offer(Risk.READ)
    def preview_prune(name: Name, job: Job) -> Result:
        """Preview a prune: list the old backups that it would delete, as a dry run."""
        return preview(jobs[name], jobs[name].expired(job), "backups.preview", job)

    @box.offer(Risk.DESTRUCTIVE, preview=preview_prune.__name__)
    def prune_backups(name: Name, job: Job) -> Result:
        """Prune (clean up) old backups: delete those that the retention rules do not keep."""
        backup = jobs[name]
        expired = backup.expired(job)
        ids = [archive.id for archive in expired]
        if not expired:
            return preview(backup, expired, "backups.preview", job)
        if not Record(backup.slug).previewed(ids):
            return replace(preview(backup, expired, "backups.preview_first", job), status=Status.FAILED)
        _begin(backup, "pruning", job)
        backup.remove(expired, job)
        left = backup.archives(Job(job.language))
        if set(left) & set(expired):  # restic reports success for a snapshot that it did not find
            raise Failure("backups.not_pruned", name=name)
        data = {"name": name, "deleted": ids, "kept": len(left)}
        return reply(job, "backups.pruned", data, backups=counted(job.language, "backups.backup", len(ids)))
