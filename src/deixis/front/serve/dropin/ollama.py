"""Ollama's protocol."""

import hashlib
import time
from datetime import UTC, datetime

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from deixis.front.serve.dropin.chat import LARGEST_CHAT, MODEL, Message, read_chat
from deixis.front.serve.dropin.endpoint import respond
from deixis.front.serve.wire import NDJSON, answer, encode, field, read_object
from deixis.table.model import Json

PROTOCOL = "0.24.0"  # the release of Ollama whose protocol this is; clients compare it to turn features on

_DETAILS = {
    "parent_model": "",
    "format": MODEL,
    "family": MODEL,
    "families": [MODEL],
    "parameter_size": "",
    "quantization_level": "",
}
_LISTED = {
    "name": f"{MODEL}:latest",
    "model": f"{MODEL}:latest",
    "modified_at": datetime.now(UTC).isoformat(),
    "size": 0,
    "digest": hashlib.sha256(MODEL.encode()).hexdigest(),
    "details": _DETAILS,
}


async def version(request: Request) -> Response:
    return answer({"version": PROTOCOL})


async def models(request: Request) -> Response:
    return answer({"models": [_LISTED]})


async def show(request: Request) -> Response:
    return answer({"details": _DETAILS, "model_info": {}, "template": "", "capabilities": ["completion", "tools"]})


async def chat(request: Request) -> Response:
    began = time.perf_counter_ns()
    body = await read_object(request, LARGEST_CHAT)
    asked, streamed = read_chat(body), field(body, "stream", bool, True)
    head = {"model": field(body, "model", str, MODEL), "created_at": datetime.now(UTC).isoformat()}
    silence = _wire(Message("assistant"))
    if not asked.messages:  # how a client asks to load a model
        return answer(head | {"message": silence, "done": True, "done_reason": "load"})
    message = _wire(await respond(request, asked))
    end = {"done": True, "done_reason": "stop", "total_duration": time.perf_counter_ns() - began}
    end |= {"prompt_eval_count": 0, "eval_count": 0}
    if not streamed:
        return answer(head | {"message": message} | end)
    lines = [head | {"message": message, "done": False}, head | {"message": silence} | end]
    return Response(b"".join(encode(line) + b"\n" for line in lines), media_type=NDJSON)


def _wire(message: Message) -> Json:
    calls = [{"function": {"name": call.name, "arguments": call.args}} for call in message.calls]
    return {"role": message.role, "content": message.text} | ({"tool_calls": calls} if calls else {})


ROUTES = [
    Route("/api/version", version),
    Route("/api/tags", models),
    Route("/api/ps", models),
    Route("/api/show", show, methods=["POST"]),
    Route("/api/chat", chat, methods=["POST"]),
]
