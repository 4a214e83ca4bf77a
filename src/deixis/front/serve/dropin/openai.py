"""OpenAI's chat completions protocol."""

import secrets
import time

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from deixis.front.serve.dropin.chat import LARGEST_CHAT, MODEL, ToolCall, read_chat
from deixis.front.serve.dropin.endpoint import respond
from deixis.front.serve.wire import answer, encode, field, read_object
from deixis.table.model import Json

_LISTED = {"id": MODEL, "object": "model", "created": int(time.time()), "owned_by": MODEL}
_USAGE = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}


async def models(request: Request) -> Response:
    return answer({"object": "list", "data": [_LISTED]})


async def model(request: Request) -> Response:
    return answer(_LISTED | {"id": request.path_params["name"]})


async def completions(request: Request) -> Response:
    body = await read_object(request, LARGEST_CHAT)
    streamed, options = field(body, "stream", bool, False), field(body, "stream_options", dict, {})
    head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time())}
    head["model"] = field(body, "model", str, MODEL)
    said = await respond(request, read_chat(body))
    calls = [_wire(call) for call in said.calls]
    message: Json = {"role": "assistant", "content": said.text or None}
    reason = "tool_calls" if calls else "stop"
    if not streamed:
        choice = {"index": 0, "message": message | ({"tool_calls": calls} if calls else {}), "finish_reason": reason}
        return answer(head | {"object": "chat.completion", "choices": [choice], "usage": _USAGE})
    if calls:
        message["tool_calls"] = [call | {"index": index} for index, call in enumerate(calls)]
    chunks: list[Json] = [
        {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
        *([{"choices": [], "usage": _USAGE}] if options.get("include_usage") else []),
    ]
    events = [*(encode(head | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks), b"[DONE]"]
    return Response(b"".join(b"data: " + event + b"\n\n" for event in events), media_type="text/event-stream")


def _wire(call: ToolCall) -> Json:
    function = {"name": call.name, "arguments": encode(call.args).decode()}
    return {"id": f"call_{secrets.token_hex(12)}", "type": "function", "function": function}


ROUTES = [
    Route("/v1/models", models),
    Route("/v1/models/{name:path}", model),
    Route("/v1/chat/completions", completions, methods=["POST"]),
]
