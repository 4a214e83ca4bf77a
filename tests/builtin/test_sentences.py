"""From a sentence to a changed state, read back apart from the product; and the sentences of the manual."""

import ast
import json
import re
import threading
import tomllib
from pathlib import Path

import psutil
import pytest
from rigs import configured, script

from deixis import Assistant, Outcome
from deixis.builtin import backups, desk, machine, vms
from deixis.builtin.vms.virsh import Machine, Virsh
from deixis.config import Config
from deixis.front.cli import main
from deixis.packs.replies import LANGUAGES, replies
from deixis.table.catalog import LiveCatalog

DOCS = Path(__file__).parents[2] / "docs"
PAGES = [(DOCS / f"{page}.md").read_text("utf-8") for page in ("desk", "vms", "backups", "init")]
ROWS = dict.fromkeys(re.findall(r"^\| (.+) \| (.+) \| `(\w+\(.*\))` \|$", "\n".join(PAGES), re.MULTILINE))
EXAMPLES = [(sentence, call) for english, french, call in ROWS for sentence in (english, french)]


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    """An assistant on the configs of the manual, which runs nothing."""
    folder = tmp_path_factory.mktemp("manual")
    data = tomllib.loads("\n".join(re.findall(r"```toml\n(.*?)```", "\n".join(PAGES), re.DOTALL)))
    (export := folder / "vm-exports/old-wiki-20260105-093000").mkdir(parents=True)
    (export / "export.json").touch()
    for program in ("systemctl", "playerctl"):
        script(folder, program, "exit 1")
    machines = {Machine("web-01", ""): [], Machine("db-01", ""): ["pre-upgrade"]}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(folder))
        patch.setenv("PATH", str(folder))
        patch.setattr(Virsh, "machines", lambda self: list(machines))
        patch.setattr(Virsh, "snapshot_names", lambda self, *_: machines)
        table = LiveCatalog(part.build(Config(data)) for part in (desk, machine, vms, backups)).survey()
    with Assistant.from_table(table) as assistant:
        yield assistant


@pytest.mark.parametrize(("sentence", "expected"), EXAMPLES, ids=[sentence for sentence, _ in EXAMPLES])
def test_the_sentences_of_the_manual(manual, sentence, expected):
    call = ast.parse(expected, mode="eval").body
    args = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
    reply = manual.conversation().say(sentence, dry_run=True)
    assert [(step.tool.partition(".")[2], step.args) for step in reply.steps] == [(call.func.id, args)], reply.text


def test_the_manual_shows_every_tool_and_what_init_suggests(manual):
    assert {call.partition("(")[0] for _, call in EXAMPLES} == {
        tool.name for tool in manual.router().table.tools.values()
    }
    names = {"try_host": "nas", "try_service": "nginx", "try_vm": "web-01", "try_backup": "photos"}
    for language in LANGUAGES:
        for key, sentence in replies(language, "init").items():
            if key.startswith("try_") and key != "try_home":
                assert sentence.format(name=names.get(key)) in dict(EXAMPLES)


@pytest.mark.parametrize("area", ["builtin", "desk", "machine", "vms", "backups", "init"])
def test_both_languages_have_the_same_replies(area):
    english, french = (
        {key: set(re.findall(r"{(\w+)}", text)) for key, text in replies(language, area).items()}
        for language in LANGUAGES
    )
    assert english == french


def test_with_no_config_at_all(sink, capsys):
    assert main(["baisse le son"]) == 0
    assert (sink(), capsys.readouterr().out) == ((40, False), "Le volume est à 40 %.\n")
    assert main(["--json", "how much memory is free?"]) == 0
    [step] = json.loads(capsys.readouterr().out)["steps"]
    assert (step["tool"], step["data"]["memory_total"]) == ("machine.machine_state", psutil.virtual_memory().total)


def test_a_host(ssh_config):
    with Assistant.from_config(configured(f'[hosts.nas]\nssh = "lab"\nssh_config = "{ssh_config}"')) as assistant:
        reply = assistant.conversation().say("il reste combien d'espace disque sur nas ?")
    assert reply.text.startswith("nas : ")
    assert reply.steps[0].data["disks"][0]["total"] == psutil.disk_usage("/").total


def test_a_machine(hypervisor):
    hypervisor.define("web-01")
    with Assistant.from_config(configured(f'[vms]\nuri = "{hypervisor.uri}"')) as assistant:
        talk = assistant.conversation()
        assert talk.say("démarre web-01").text == "web-01 est maintenant en marche."
        assert talk.say("force web-01 off").outcome is Outcome.CONFIRM
        assert hypervisor.state("web-01") == "running"
        assert talk.say("yes").outcome is Outcome.DONE
        assert hypervisor.state("web-01") == "shut off"
        assert talk.say("clone web-01").outcome is Outcome.DONE
        assert talk.say("supprime la VM web-01-clone").outcome is Outcome.CONFIRM
        assert sorted(hypervisor.machines()) == ["web-01", "web-01-clone"]
        assert talk.say("oui").outcome is Outcome.DONE
    assert hypervisor.machines() == ["web-01"]


def test_a_backup_and_a_cancelled_one(repository, capsys):
    with Assistant.from_config(configured(repository.section())) as assistant:
        talk, cancel = assistant.conversation(), threading.Event()
        saved = talk.say("sauvegarde les photos").steps[0].data["id"]
        with (repository.source / "film.mkv").open("wb") as film:
            film.truncate(2**38)
        reply = talk.say("back up photos", progress=lambda news: news.done and cancel.set(), cancel=cancel)
    assert (reply.outcome, repository.ids()) == (Outcome.CANCELLED, [saved])
    assert main(["history"]) == 0
    assert "cancelled" in capsys.readouterr().out


def test_a_prune_shows_its_list_then_runs_on_yes(repository):
    with Assistant.from_config(configured(repository.section())) as assistant:
        talk, order = assistant.conversation(), "prune the old backups of photos"
        old, new = (talk.say("back up photos").steps[0].data["id"] for _ in range(2))
        asked = talk.say(order)
        assert (asked.outcome, len(repository.ids())) == (Outcome.CONFIRM, 2)
        assert old in str(asked)
        assert new not in str(asked)
        assert (talk.say("yes").outcome, repository.ids()) == (Outcome.DONE, [new])
        assert talk.say(order).text == "photos has nothing to prune."
