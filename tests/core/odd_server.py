"""A scripted MCP server over stdio, for the faults that real ones show only by accident.

It reads FOLDER/script.json before each answer, and appends each call to FOLDER/calls.jsonl.
"""

import json
import os
import sys
import threading
import time
from pathlib import Path

folder = Path(sys.argv[1])
writing = threading.Lock()


def script():
    return json.loads((folder / "script.json").read_text())


def record(name, entry):
    with (folder / name).open("a") as file:
        file.write(json.dumps(entry) + "\n")


def send(**message):
    if script().get("modern") and "result" in message:
        message["result"] |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
    with writing:
        if script().get("noisy"):
            print("loading plugins...")
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(request):
    params = request["params"]
    record("calls.jsonl", [params["name"], params.get("arguments", {})])
    answer = script().get("answers", {}).get(params["name"], {})
    if answer.get("die"):
        os._exit(3)
    for done in range(answer.get("progress", 0)):
        token = params["_meta"]["progressToken"]
        send(
            method="notifications/progress",
            params={"progressToken": token, "progress": done + 1, "total": answer["progress"]},
        )
        time.sleep(0.1)
    time.sleep(answer.get("sleep", 0))
    if answer.get("announce"):
        send(method="notifications/tools/list_changed")
    if "error" in answer:
        send(id=request["id"], error={"code": -32602, "message": answer["error"]})
        return
    text = answer.get("text", json.dumps(answer["json"]) if "json" in answer else "")
    result = {"content": [{"type": "text", "text": text}], "isError": answer.get("is_error", False)}
    send(id=request["id"], result=answer.get("raw", result))


record("starts.jsonl", os.getpid())
if script().get("crash"):
    sys.exit(script()["crash"])
for line in sys.stdin:
    request = json.loads(line)
    method = request["method"]
    if script().get("hang") or script().get("frozen") == os.getpid():
        continue
    if script().get("modern") and method == "initialize":
        send(id=request["id"], error={"code": -32601, "message": "no handshake here"})
    elif method == "server/discover":
        send(id=request["id"], result={"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}})
    elif method == "initialize":
        about = {"capabilities": {"tools": {"listChanged": True}}, "serverInfo": {"name": "odd", "version": "1"}}
        send(id=request["id"], result={"protocolVersion": "2025-06-18", **about})
    elif method == "tools/list":
        tools, start = script()["tools"], int((request.get("params") or {}).get("cursor") or 0)
        more = {"nextCursor": str(start + 2)} if tools[start + 2 :] else {}
        send(id=request["id"], result={"tools": tools[start : start + 2], **more})
    elif method == "tools/call":
        threading.Thread(target=call, args=(request,), daemon=True).start()
    elif method == "notifications/cancelled":
        record("cancelled.jsonl", request["params"])
