"""From a sentence to a real call on the reference time, git and filesystem servers."""

import json
import shutil
import subprocess

from core.kit import BIN, run
from support import TOOLS, need

from deixis import Assistant, Outcome
from deixis.config import Config

FILESYSTEM = TOOLS / "mcp-node" / "node_modules" / ".bin" / "mcp-server-filesystem"


def test_the_time_server_from_a_claude_desktop_file(tmp_path):
    file = tmp_path / "claude_desktop_config.json"
    file.write_text(json.dumps({"mcpServers": {"time": {"command": str(BIN / "mcp-server-time")}}}))
    done = run("--mcp", file, "--json", "quelle heure est-il en ce moment à Séoul ?")
    reply = json.loads(done.stdout)
    assert (done.returncode, reply["language"], reply["steps"][0]["data"]["timezone"]) == (0, "fr", "Asia/Seoul")
    assert "{" not in reply["text"]


def test_the_git_server_with_a_fixed_path_and_listed_branches(tmp_path):
    need(shutil.which("git"), "git")

    def git(*words):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        return subprocess.check_output(["git", "-C", tmp_path, *identity, *words], text=True).strip()

    git("init", "-q", "-b", "trunk")
    git("commit", "-q", "--allow-empty", "-m", "Plant the seed")
    git("branch", "spring-cleaning")
    branches = {"params": "git.git_checkout.branch_name", "from": "git.git_branch", "args": {"branch_type": "local"}}
    server = {"command": str(BIN / "mcp-server-git"), "fixed": {"repo_path": str(tmp_path)}}
    with Assistant.from_config(Config({"servers": {"git": server}, "inventory": {"branch": branches}})) as assistant:
        talk = assistant.conversation()
        assert "Plant the seed" in talk.say("show me the commit log").text
        assert talk.say("check out the spring cleaning branch", yes=True).outcome is Outcome.DONE
    assert git("branch", "--show-current") == "spring-cleaning"


def test_the_filesystem_server(tmp_path):
    need(FILESYSTEM.exists() and shutil.which("node"), "server-filesystem (.ci/install.d/mcp.sh)")
    (tmp_path / "list.txt").write_text("leeks")
    server = {"command": str(FILESYSTEM), "args": [str(tmp_path)]}
    with Assistant.from_config(Config({"servers": {"files": server}})) as assistant:
        talk = assistant.conversation()
        assert talk.say(f"read the text file {tmp_path}/list.txt").text == "leeks"
        assert talk.say(f"show the directory tree of {tmp_path}").grids[0].rows == (("list.txt", "file"),)
        assert talk.say(f"read the text file {tmp_path}/absent.txt").outcome is Outcome.FAILED
        assert talk.say(f"crée le dossier {tmp_path}/Courses", yes=True).outcome is Outcome.DONE
    assert (tmp_path / "Courses").is_dir()
