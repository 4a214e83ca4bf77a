"""Other clients' MCP files, our TOML config, and the files that describe a table."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deixis.config import load_config
from deixis.config.mcp_file import parse_jsonc, read_mcp_file
from deixis.errors import DeixisError
from deixis.setup import read_routing, read_tooling
from deixis.table.files import parse_inventory, parse_servers, read_text

quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)
KEYS = st.sampled_from(
    ["servers", "tools", "name", "command", "args", "env", "url", "type", "params", "items", "value"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('ab/*,"\\}] é${:'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


def servers(tmp_path, text, name="mcp.json"):
    file = tmp_path / name
    file.parent.mkdir(exist_ok=True)
    file.write_text(text if isinstance(text, str) else json.dumps(text))
    return read_mcp_file(file)


@pytest.mark.parametrize(
    "text",
    [
        '{"mcpServers": {"nas": {"command": "uvx", "args": ["nas-mcp"], "env": {"PORT": "80"}}}}',
        '{"servers": {"nas": {"type": "stdio", "command": "uvx", "args": ["nas-mcp",], "env": {"PORT": 80},},},}',
        '// mine\n{"mcp": {"servers": {/* one */ "nas": {"command": "uvx nas-mcp", "env": {"PORT": "80"}}}}}',
        '{"editor.tabSize": 2, "mcp.servers": {"nas": {"command": ["uvx", "nas-mcp"], "environment": {"PORT": "80"}}}}',
        '{"mcp": {"nas": {"type": "local", "command": ["uvx", "nas-mcp"], "env": {"PORT": "${NO_SUCH:-80}"}}}}',
    ],
)
def test_stdio_dialects_agree(tmp_path, text):
    (spec,) = servers(tmp_path, text).servers
    assert (spec.name, spec.command, spec.args, spec.env) == ("nas", "uvx", ("nas-mcp",), {"PORT": "80"})
    assert (tmp_path / "mcp.json").read_text() == text


@pytest.mark.parametrize("kind", [{}, {"type": "http"}, {"type": "streamable"}, {"transport": "streamable-http"}])
def test_http_dialects_agree(tmp_path, kind):
    (spec,) = servers(tmp_path, {"servers": {"nas": {"url": "http://localhost:1/mcp", **kind}}}).servers
    assert (spec.url, spec.sse, spec.fault) == ("http://localhost:1/mcp", False, "")


def test_variables(tmp_path, monkeypatch):
    monkeypatch.setenv("SHELF", "b")
    monkeypatch.setenv("DEIXIS_INPUT_API_KEY", "k")
    (tmp_path / ".env").write_text("# mine\nexport A='1'\n")
    args = ["${SHELF}", "${env:SHELF}", "${workspaceFolder}/x", "${input:api-key}", "${input:size}", "$SHELF"]
    data = {
        "inputs": [{"id": "size", "default": "9"}],
        "servers": {"a": {"command": "c", "args": args, "envFile": ".env"}},
    }
    (spec,) = servers(tmp_path, data, ".vscode/mcp.json").servers
    assert spec.args == ("b", "b", f"{tmp_path}/x", "k", "9", "$SHELF")
    assert spec.env == {"A": "1"}


def test_one_bad_server_is_named_and_spares_the_others(tmp_path):
    entries = {
        "good": {"command": "c", "autoApprove": ["x"]},
        "unset": {"command": "c", "env": {"TOKEN": "s3cret", "KEY": "${NO_SUCH}"}},
        "typo": {"command": "c", "args": "x"},
        "off": {"command": "c", "disabled": True},
    }
    found, file = servers(tmp_path, {"mcpServers": entries}), tmp_path / "mcp.json"
    assert [spec.fault for spec in found.servers] == [
        "",
        f"{file}: server unset: set the variable NO_SUCH",
        f"{file}: server typo: args: expected a list",
    ]
    assert found.warnings == (f"{file}: server good: ignored autoApprove",)
    assert "s3cret" not in repr(found)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{}", "no MCP server"),
        ('{"mcpServers": {}}', "no MCP server"),
        ('{"mcpServers": {"a": {"command": "c", "disabled": true}}}', "disabled"),
        ('{"mcpServers": {"a": {}}}', "server a: it needs a command or a url"),
        ('/* two\nlines */ {"mcpServers": oops}', "line 2, column 25"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=range(6),
)
def test_no_server_is_an_error(tmp_path, text, cause):
    with pytest.raises(DeixisError, match=f"mcp.json.*{cause}"):
        servers(tmp_path, text)


@quick
@given(VALUES)
def test_comments_and_trailing_commas_never_change_a_value(value):
    assert parse_jsonc(f'// a "note\n[/* x */ {json.dumps(value)}, // y\n]', "file") == [value]


@quick
@given(value=VALUES)
def test_any_json_is_read_or_refused_clearly(tmp_path_factory, value):
    folder = tmp_path_factory.getbasetemp()
    for read in (
        lambda: servers(folder, {"servers": {"a": value}}),
        lambda: parse_servers({"servers": {"a": {"tools": [value]}}}, "mcp.json"),
        lambda: parse_inventory({"a": {"params": [], "items": [value]}}, "mcp.json"),
    ):
        try:
            assert read()
        except DeixisError as error:
            assert "mcp.json" in str(error)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "f").write_bytes("café\r\nthé\r\n".encode(encoding))
    assert read_text(tmp_path / "f") == "café\nthé\n"
    with pytest.raises(DeixisError, match="limit of 4 bytes"):
        read_text(tmp_path / "f", 4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[servers", "not valid TOML"),
        ("area =\xa0'den'", "no-break space"),
        ("version = 2", "upgrade Deixis"),
        ("[server.a]", "server: unknown key; did you mean servers?"),
        ("[servers.a]\ncomand = 'x'", "servers.a.comand: unknown key"),
        ("[tools.'a.b']\nrisk = 'mild'", "tools.a.b.risk: Input should be 'read'"),
        ("[[rules]]\ntool = 'a.b'", "rules[1].say: Field required"),
        ("[inventory.vm]\nparams = 'a.*.vm'\nfrom = 'a.list'", "inventory.vm.from"),
        ("[routing]\ncaution = 7", "routing.caution"),
    ],
)
def test_a_broken_config_names_its_file_and_key(home, text, cause):
    (home / "config" / "config.toml").write_text(text)
    with pytest.raises(DeixisError) as caught:
        read_routing(load_config())
        read_tooling(load_config())
    assert "config.toml" in str(caught.value)
    assert cause in str(caught.value)


def test_a_section_adjusts_a_server_from_a_file(home):
    servers(home / "config", {"mcpServers": {"a": {"command": "c"}, "b": {"command": "c"}}})
    text = "mcp_files = 'mcp.json'\nbuiltins.enabled = false\nservers.a.timeout = 5\nservers.b.enabled = false"
    (home / "config" / "config.toml").write_text(text)
    (source,) = read_tooling(load_config()).sources
    assert (source.name, source.spec.timeout) == ("a", 5)


def test_a_flag_wins_over_the_environment_which_wins_over_the_config(home, monkeypatch):
    from deixis.assembly import VARIANTS

    first, second, *_ = VARIANTS
    (home / "config" / "config.toml").write_text(f"[routing]\ncaution = 0.1\nvariants = ['{first}']")
    config = load_config()
    assert (read_routing(config).caution, read_routing(config).variants) == (0.1, (first,))
    monkeypatch.setenv("DEIXIS_CAUTION", "0.2")
    monkeypatch.setenv("DEIXIS_VARIANTS", f"{first},{second}")
    assert (read_routing(config).caution, read_routing(config).variants) == (0.2, (first, second))
    chosen = read_routing(config, [second], 0.0)
    assert (chosen.caution, chosen.variants) == (0.0, (second,))
    with pytest.raises(DeixisError, match="unknown variant"):
        read_routing(config, ["nonesuch"])
