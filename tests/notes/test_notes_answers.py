import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from deixis.errors import DeixisError
from deixis.front.cli import main
from deixis.notes.index import LARGEST_NOTE
from deixis.notes.library import Notes, Told
from deixis.paths import cache_dir
from deixis.route.text import fold

SETS = Path(__file__).parents[2] / "sets" / "notes"
FILES = {
    "lab/NAS.md": "# NAS\n\nA box in the cellar.\n\n## Disks\n- the scrub takes 7 hours\n- zq_flush_ms is 450\n",
    "lab/Hosts.md": "| Host | Memory | IP |\n|---|---|---|\n| kite | 16 GB | 10.1.1.4 |\n| wren | 4 GB | 10.1.1.9 |\n",
    "lab/TLS.md": "# TLS\n\nThe certificate expires on 4 June 2030.\n\n"
    "## Renewal\n1. stop the proxy\n2. run certbot\n3. reload\n",
    "maison/Chaudière.txt": "Chaudière\n=========\nLa pression doit rester à 1,5 bar.\nLa notice est dans le tiroir.\n",
    "Private/Bank.md": "The safe's combination is 31-07-12.\n",
    ".trash/Old.md": "The gate code is 1111.\n",
    "Journal.md": "- 2025-06-01: Dropped Flame for Dashy, too slow.\n"
    "- 2025-03-01: Heimdall replaced by Flame.\n"
    "- 2025-01-01: The dashboard is Heimdall.\n"
    "- 2025-08-01: Thought about Heimdall again, not worth it.\n",
}
CERTIFICATE = "When does the certificate run out?"


@pytest.fixture
def vault(tmp_path):
    for name, text in FILES.items():
        (file := tmp_path / "vault" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
    return tmp_path / "vault"


@pytest.fixture
def notes(vault):
    with closing(Notes([vault], journal=vault / "Journal.md")) as opened:
        yield opened


def said(notes, question):
    return "\n".join(excerpt.text for excerpt in notes.ask(question).quoted)


def test_it_quotes_the_line_with_its_file_and_heading(notes):
    answer = notes.ask("How long does the NAS scrub take?")
    assert answer.worded() == "the scrub takes 7 hours\n(lab/NAS.md > Disks)"
    assert answer.quoted[0].line == 6


def test_rows_rare_terms_steps_and_the_other_language(notes):
    assert said(notes, "How much memory does wren have?") == "Host: wren; Memory: 4 GB; IP: 10.1.1.9"
    assert said(notes, "zq_flush_ms") == "zq_flush_ms is 450"
    assert said(notes, "How do I do the TLS renewal?") == "1. stop the proxy\n2. run certbot\n3. reload"
    assert "tiroir" in said(notes, "Where is the boiler's manual?")
    assert "2030" in said(notes, "Quand expire le certificat ?")


def test_the_right_topic_is_not_an_answer(notes):
    for question in ("Which port is the NAS on?", "What is the IP of heron?", "Who wrote Hamlet?", "what?", "🙂"):
        assert notes.ask(question).told is Told.NOT_FOUND, question
    assert notes.ask("Combien a coûté la chaudière ?").worded() == "Tes notes ne le disent pas."


def test_excerpts_are_given_even_when_they_do_not_answer(notes):
    assert notes.excerpts("What is the CPU temperature of kite?", 2)[0].text.startswith("Host: kite")


def test_a_later_entry_outranks_the_one_it_reverses(notes):
    first, *rest = notes.ask("Which dashboard do I use?").quoted
    assert (first.date, first.earlier) == ("2025-06-01", False)
    assert rest
    assert all(excerpt.earlier for excerpt in rest)


def test_what_was_remembered_answers_and_outranks_a_note(notes):
    notes.remember("the NAS scrub now takes 11 hours", date(2026, 1, 5))
    assert said(notes, "How long does the NAS scrub take?").startswith("2026-01-05: the NAS scrub now takes 11 hours")
    for place in ("shed", "attic"):
        notes.remember(f"the ladder is in the {place}", date(2026, 1, 6))
    assert notes.ask("Where is the ladder?").quoted[0].text.endswith("attic")


def test_an_edit_a_rename_and_a_deletion_are_seen_at_once(notes, vault):
    file = vault / "lab" / "TLS.md"
    assert "2030" in said(notes, CERTIFICATE)
    before = file.stat()
    file.write_text(file.read_text().replace("2030", "2031"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert said(notes, CERTIFICATE) == "The certificate expires on 4 June 2031."
    file = file.rename(vault / "Certs.md")
    assert [excerpt.file for excerpt in notes.ask(CERTIFICATE).quoted] == ["Certs.md"]
    file.unlink()
    assert all("June" not in excerpt.text for excerpt in notes.ask(CERTIFICATE).excerpts)


def test_another_process_may_index_the_edit_first(notes, vault):
    assert "2030" in said(notes, CERTIFICATE)
    (vault / "lab" / "TLS.md").write_text("The certificate expires on 4 June 2044.")
    with closing(Notes([vault], journal=notes.journal)) as other:
        other.refresh()
    assert said(notes, CERTIFICATE) == "The certificate expires on 4 June 2044."


def test_a_fact_written_in_several_notes_still_answers(notes, vault):
    for number in range(4):
        shutil.copy(vault / "lab" / "TLS.md", vault / f"copy {number}.md")
    assert said(notes, CERTIFICATE) == "The certificate expires on 4 June 2030."


@pytest.mark.parametrize("pattern", ["private", "Private/", "./Private/**", "**/bank.md", "Bank.*"])
def test_an_excluded_note_leaves_the_answers_and_the_index(vault, pattern):
    question = "What is the safe's combination?"
    before = set((cache_dir() / "notes").glob("*"))
    with closing(Notes([vault])) as notes:
        assert "31-07-12" in said(notes, question)
    with closing(Notes([vault, vault / "lab"], [pattern])) as notes:
        assert all("31-07" not in excerpt.text for excerpt in notes.ask(question).excerpts)
        assert notes.refresh().notes == 5
    (index,) = set((cache_dir() / "notes").glob("*")) - before
    assert b"31-07-12" not in index.read_bytes()
    assert index.stat().st_mode & 0o077 == 0


def test_nothing_indexed_is_not_the_same_as_not_found(tmp_path):
    with closing(Notes([tmp_path])) as notes:
        assert notes.ask(CERTIFICATE).told is Told.NOTHING_INDEXED
    with pytest.raises(DeixisError, match="missing"):
        Notes([tmp_path / "unmounted"]).ask(CERTIFICATE)


def test_a_file_that_cannot_be_read_is_named_and_never_answers_stale(notes, vault):
    assert said(notes, CERTIFICATE)
    (vault / "lab" / "TLS.md").write_bytes(b"\0\1\2")
    (vault / "huge.md").write_bytes(b"a" * (LARGEST_NOTE + 1))
    (vault / "loop").symlink_to(vault)
    os.mkfifo(vault / "pipe.md")
    huge, binary = notes.refresh().problems
    assert "larger than" in huge
    assert "not a text file" in binary
    assert not said(notes, CERTIFICATE)


def test_a_damaged_index_is_rebuilt(notes):
    before = set((cache_dir() / "notes").glob("*"))
    notes.refresh()
    notes.close()
    (index,) = set((cache_dir() / "notes").glob("*")) - before
    index.write_bytes(b"rubbish" * 1000)
    assert "2030" in said(notes, CERTIFICATE)


def test_interrupted_indexing_resumes(notes, vault):
    for number in range(30):
        (vault / f"{number}.md").write_text(f"Shelf {number} is empty.")
    totals = []

    def stop(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        notes.refresh(stop)
    assert notes.refresh(lambda done, total: totals.append(total)).notes == 36
    assert 0 < totals[0] < 36


def test_threads_share_the_notes(notes):
    def work(number):
        notes.remember(f"crate {number} is full")
        return said(notes, CERTIFICATE)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(8))) == {"The certificate expires on 4 June 2030."}
    assert notes.journal.read_text().count("is full") == 8


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_journal_keeps_its_encoding_and_line_endings(tmp_path, encoding):
    journal = tmp_path / "journal.md"
    journal.write_bytes("## 2025-01-01\r\nDéjà là".encode(encoding))
    with closing(Notes([], journal=journal)) as notes:
        notes.remember("la clé est\n# sous le pot", date(2025, 2, 3))
        assert said(notes, "Où est la clé ?") == "2025-02-03: la clé est # sous le pot"
    expected = "## 2025-01-01\r\nDéjà là\r\n\r\n## 2025-02-03\r\n- 2025-02-03: la clé est # sous le pot\r\n"
    assert journal.read_bytes() == expected.encode(encoding)


@pytest.mark.parametrize(("text", "cause"), [(" ", "from 1 to"), ("x" * 1001, "from 1 to"), ("→", "UTF-8")])
def test_an_entry_that_cannot_be_written_changes_nothing(tmp_path, text, cause):
    (journal := tmp_path / "journal.md").write_bytes(b"d\xe9j\xe0\n")
    with pytest.raises(DeixisError, match=cause):
        Notes([], journal=journal).remember(text)
    assert journal.read_bytes() == b"d\xe9j\xe0\n"


def test_no_journal_is_started_in_a_folder_that_is_not_mounted(tmp_path):
    with pytest.raises(DeixisError, match="missing"):
        Notes([tmp_path / "share"], journal=tmp_path / "share" / "journal.md").remember("something")
    assert not (tmp_path / "share").exists()


def test_accuracy_on_a_development_set_does_not_slip():
    cases = map(json.loads, (SETS / "moulin" / "questions.jsonl").read_text("utf-8").splitlines())
    done, held = [], []
    with closing(Notes([SETS / "moulin" / "vault"])) as notes:
        for case in cases:
            text = fold(said(notes, case["text"]))
            if case["file"]:
                done.append(any(fold(part) in text for part in case["contains"]))
            else:
                held.append(not text)
    assert sum(done) / len(done) >= 0.8
    assert sum(held) / len(held) >= 0.8


def test_json_lines_survive_bad_ones(vault):
    requests = [
        {"id": 1, "text": CERTIFICATE},
        [],
        {"id": 3, "text": "x" * 2000},
        {"id": 4, "text": 'NEAR("a" * \ud800'},
    ]
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    command = [sys.executable, "-m", "deixis", "notes", "--folder", str(vault), "--jsonl"]
    output = subprocess.run(command, input=lines, capture_output=True, encoding="utf-8", check=True).stdout
    replies = [json.loads(line) for line in output.splitlines()]
    assert [(one["id"], one["outcome"]) for one in replies] == [
        (1, "answer"),
        (None, "error"),
        (3, "error"),
        (4, "unknown"),
    ]
    assert replies[0]["sources"][0]["file"] == "lab/TLS.md"


def test_the_command_reads_the_config(vault, home, capsys):
    assert main(["notes", CERTIFICATE]) == 2
    assert "[notes]" in capsys.readouterr().err
    config = home / "config" / "config.toml"
    config.write_text(f'[notes]\nfolders = "{vault}"\nexclude = ["private"]\n')
    assert main(["notes"]) == 0
    assert "notes: 5" in capsys.readouterr().out
    assert main(["notes", CERTIFICATE]) == 0
    assert "4 June 2030" in capsys.readouterr().out
    assert main(["notes", "What is the safe's combination?"]) == 5
    config.write_text(f'[notes]\nfolder = "{vault}"\n')
    assert main(["notes"]) == 2
    assert "notes.folder: unknown key" in capsys.readouterr().err
