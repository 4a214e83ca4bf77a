"""A run: its figures, its record, its gate, and the faults that make it invalid."""

import json

from model_servers import free_port

from deixis.route.router import Router

CASES = (
    "water the herbs,start_watering,bed=herbs",
    "stop watering the herbs,stop_watering,bed=herbs",
    "uproot the herbs,get_moisture,bed=herbs",  # mislabelled, so that something fails
    "don't water the roses,none,",
)


def test_figures_and_the_record(desk, home):
    found = desk.json("bench", desk.cases(*CASES))
    counts = {name: (found[name]["hits"], found[name]["of"]) for name in ("done", "held", "wrong")}
    assert counts == {"done": (2, 3), "held": (1, 1), "wrong": (1, 4)}
    assert found["by_server"]["yard"]["done"]["of"] == 3 and found["by_language"]["en"]["wrong"]["of"] == 4
    assert found["mechanism"]["recall"]["1"]["hits"] == 2
    clear = found["mechanism"]["clear_right"]
    assert clear["of"] - clear["hits"] == 1
    wrong = [point["wrong"]["hits"] for point in found["mechanism"]["coverage"]]
    assert wrong == sorted(wrong, reverse=True) and wrong[-1] == 1
    file = home / "state" / "lab" / "runs" / f"{found['id']}.json"
    stored = json.loads(file.read_text())
    assert stored["code"]["digest"] and stored["machine"]["cores"] and len(stored["sets"][0]["sha256"]) == 64
    assert 'got    yard.delete_bed(bed="herbs")' in desk.run("failures")
    file.write_text(json.dumps(stored | {"version": 2}))
    assert "newer release" in desk.run("report", code=2)


def test_the_gate(desk):
    assert "Recall: 67% (21–94) at 1" in desk.run(
        "mechanism", desk.cases(*CASES), "--min", "done=66", "--max", "wrong=25"
    )
    assert "done is 66.67%, under 66.7%" in desk.run("report", "--min", "done=66.7", code=1)
    assert "counts for plan" in desk.run("report", "--min", "plan=1", code=1)
    assert "wrong is 25%, over 24%" in desk.run("bench", "cases.csv", "--max", "wrong=24", code=1)
    assert "expected FIGURE=NUMBER" in desk.run("bench", "cases.csv", "--max", "rong=24", code=2)


def test_a_models_exact_prompt_and_reply_are_kept(desk, model, home):
    found = desk.json("bench", "cases.csv")
    assert (found["done"]["hits"], found["stages"]["model"]["hits"], found["model_calls"]) == (2, 1, 1)
    ((attempt,),) = (record["attempts"] for record in desk.json("failures", "--case", "1"))
    assert (attempt["prompt"], attempt["reply"]) == (model.requests[0]["messages"], model.replies[0])
    assert "hunter2" not in next((home / "state" / "lab" / "runs").iterdir()).read_text()
    assert desk.json("mechanism", "cases.csv")["done"]["hits"] == 1 and len(model.requests) == 1


def test_a_model_that_talks_nonsense_is_a_miss(desk, model):
    model.replies = ["What a lovely garden!"]
    found = desk.json("bench", "cases.csv")
    assert found["valid"] and found["done"]["hits"] == 1


def test_a_dead_model_server_makes_the_run_invalid(desk, home):
    dead = f"model=gone@http://127.0.0.1:{free_port()}"
    found = desk.json("bench", desk.cases(*CASES), "--variant", dead, code=1)
    assert not found["valid"] and "model gone" in found["problems"][0] and "done" not in found
    assert not desk.json("campaign", "cases.csv", "--try", dead, code=1)["arms"]
    desk.run("report", "--max", "wrong=100", code=1)
    page = (home / "state" / "lab" / "reports" / "report.html").read_text()
    assert "The latest run is invalid" in page and "Latest run" not in page


def test_so_does_one_that_fails_on_the_way(desk, model):
    model.replies = [(500, {"error": "out of memory"})]
    assert "INVALID" in desk.run("bench", "cases.csv", code=1) and "%" not in desk.out


def test_so_does_a_crash(desk, monkeypatch):
    decide = Router.decide
    monkeypatch.setattr(
        Router, "decide", lambda own, text, *more: 1 / ("uproot" not in text) and decide(own, text, *more)
    )
    assert "ZeroDivisionError" in desk.run("bench", desk.cases(*CASES), code=1)


def test_a_server_that_is_down_is_not_a_smaller_table(desk, home):
    config = '[builtins]\nenabled = false\n[servers.gone]\ncommand = "no-such-server"\n'
    (home / "config" / "config.toml").write_text(config)
    assert "gone is down" in desk.run("bench", desk.cases("hello,none,"), "--live", code=2)


def test_the_report_keeps_text_as_text(desk, model):
    desk.run("bench", desk.cases("<script>alert(1)</script>,delete_bed,bed=roses"), "--label", "<img src=x>")
    desk.run("report", "--out", "page.html")
    page = (desk.folder / "page.html").read_text()
    assert "&lt;script&gt;" in page and "<script" not in page and "<img" not in page and "<h2>Models" in page


def test_the_table_check(desk):
    def tool(name, description, **needs):
        return {"name": name, "description": description, "inputSchema": {"properties": needs, "required": [*needs]}}

    tools = [
        tool("restart_service", "Restart a service."),
        tool("service_restart", "Restart the service."),
        tool("turn_on_light", "Turn the light on."),
        tool("turn_off_light", "Turn the light off."),
        tool("qx_zorbl", "", spec={"type": "object"}, ticket_id={"type": "string"}),
    ]
    desk.write("odd.json", json.dumps({"servers": {"odd": {"tools": tools}}}))
    found = [(one["kind"], *one["tools"]) for one in desk.json("check", "--tools", "odd.json")["weaknesses"]]
    assert ("confused", "odd.restart_service", "odd.service_restart") in found
    assert ("uncovered", "odd.qx_zorbl") in found and found.count(("argument", "odd.qx_zorbl")) == 2
    assert "light" not in str(found)
    desk.write("taught.toml", '[tools."odd.qx_zorbl"]\nexamples = ["zorble it", "do the zorbling", "zorbl now"]')
    assert "No pack covers" not in desk.run("check", "--tools", "odd.json", "--variant", "taught.toml")
