"""The routes under /assistant/, which the web page and the command line use. All need the owner's token."""

import os
from collections.abc import Callable
from dataclasses import asdict, replace

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from deixis.assistant import Assistant, Conversation, Outcome, Reply
from deixis.assistant.wording import summary
from deixis.errors import DeixisError
from deixis.front.remote import PROTOCOL
from deixis.front.serve.operations import Operation
from deixis.front.serve.resident import Resident, Session
from deixis.front.serve.wire import answer, field, read_body, read_object
from deixis.front.voice.transcribe import transcribe_upload
from deixis.packs.replies import LANGUAGES, say
from deixis.route.decision import Abstain, Context, Propose, Reason
from deixis.sentence import checked
from deixis.table.model import Call, Json

LARGEST_REQUEST = 64 * 2**10  # bytes
LARGEST_AUDIO = 10 * 2**20
USUAL_WAIT = 30.0  # seconds
LONGEST_WAIT = 300.0
MOST_ENTRIES = 500


def resident_of(request: Request) -> Resident:
    resident: Resident = request.app.state.resident
    return resident


async def hear(request: Request) -> Response:
    body, resident = await read_object(request, LARGEST_REQUEST), resident_of(request)
    text, wait, why = field(body, "text", str), _wait(body.get("wait")), field(body, "why", bool, False)
    dry_run, yes = field(body, "dry_run", bool, False), field(body, "yes", bool, False)
    can_confirm, dismiss = field(body, "can_confirm", bool, True), field(body, "dismiss", bool, False)

    def work(assistant: Assistant, conversation: Conversation, operation: Operation) -> Reply:
        if dismiss:
            conversation.dismiss()
        return conversation.say(
            text,
            dry_run=dry_run,
            yes=yes,
            explain=why,
            can_confirm=can_confirm,
            progress=operation.note,
            cancel=operation.cancel,
        )

    return await _followed(resident, resident.start(_session(resident, body), text, work, why), wait)


async def confirm(request: Request) -> Response:
    body, resident = await read_object(request, LARGEST_REQUEST), resident_of(request)
    session, wait = resident.resume(field(body, "conversation", str)), _wait(body.get("wait"))
    confirmation, yes = field(body, "confirmation", str), field(body, "yes", bool)

    def work(assistant: Assistant, conversation: Conversation, operation: Operation) -> Reply:
        return conversation.confirm(confirmation, yes, progress=operation.note, cancel=operation.cancel)

    return await _followed(resident, resident.start(session, session.sentence, work), wait)


async def correct(request: Request) -> Response:
    """Store what a sentence meant, then take it again, unless it would still go to another tool."""
    body, resident = await read_object(request, LARGEST_REQUEST), resident_of(request)
    text, tool, wait = checked(field(body, "text", str)), field(body, "tool", str), _wait(body.get("wait"))

    def work(assistant: Assistant, conversation: Conversation, operation: Operation) -> Reply:
        context = Context(area=conversation.area, language=conversation.language)
        before = assistant.router().decide(text, context)
        if isinstance(before, Abstain) and before.reason not in (Reason.NO_TOOL, Reason.QUESTION, Reason.STATEMENT):
            return conversation.say(text, explain=True)  # a negation, say, is no example of its action
        assistant.teach(tool, text)
        decision = assistant.router().decide(text, context)
        learned = say(decision.language, "talk.learned", sentence=text, tool=tool)
        conversation.dismiss()
        if isinstance(decision, Propose) and [step.tool for step in decision.steps] != [tool]:
            return Reply(Outcome.ABSTAINED, decision.language, say(decision.language, "serve.still_other", tool=tool))
        reply = conversation.say(text, explain=True, progress=operation.note, cancel=operation.cancel)
        return replace(reply, notices=(learned, *reply.notices))

    return await _followed(resident, resident.start(_session(resident, body), text, work, why=True), wait)


async def operations(request: Request) -> Response:
    return answer({"operations": [one.to_json() for one in resident_of(request).operations.listed()]})


async def operation(request: Request) -> Response:
    resident = resident_of(request)
    found = resident.operations.find(request.path_params["name"])
    return await _followed(resident, found, _wait(request.query_params.get("wait", 0)))


async def cancel(request: Request) -> Response:
    found = resident_of(request).operations.find(request.path_params["name"])
    found.cancel.set()
    return answer(found.to_json())


async def transcribe(request: Request) -> Response:
    """Only the words come back: they reach the assistant as any typed sentence does."""
    audio, config = await read_body(request, LARGEST_AUDIO), resident_of(request).reloader.config
    answering = given if (given := request.query_params.get("answering", "")) in LANGUAGES else ""
    return await _looked_up(request, lambda assistant: {"text": transcribe_upload(assistant, audio, config, answering)})


async def tools(request: Request) -> Response:
    return await _looked_up(request, _servers)


async def history(request: Request) -> Response:
    limit = int(_number(request.query_params.get("limit", 50), "limit", MOST_ENTRIES))
    return await _looked_up(request, lambda assistant: {"calls": [*map(asdict, assistant.store.history(limit))]})


async def status(request: Request) -> Response:
    resident = resident_of(request)
    running = sum(not one.future.done() for one in resident.operations.listed())
    reloader = resident.reloader
    return answer(
        {
            "protocol": PROTOCOL,
            "url": resident.url,
            "pid": os.getpid(),
            "setup": reloader.setup,
            "language": reloader.assistant.language,
            "config_fault": reloader.fault or None,
            "running": running,
        }
    )


def _servers(assistant: Assistant) -> Json:
    router = assistant.router()
    problems = assistant.catalog.problems
    known = {server.name: server for server in router.table.servers}
    servers = []
    for name in dict.fromkeys([*known, *problems]):
        server = known.get(name)
        listed = [
            {"id": tool.id, "summary": summary(tool), "risk": router.risk(Call(tool.id)).name.lower()}
            for tool in (server.tools if server else ())
        ]
        description = server.description if server else ""
        servers.append({"name": name, "description": description, "problem": problems.get(name), "tools": listed})
    return {"servers": servers, "warnings": assistant.warnings}


async def _looked_up(request: Request, look: Callable[[Assistant], Json]) -> Response:
    def run() -> Json:
        with resident_of(request).reloader.use() as assistant:
            return look(assistant)

    return answer(await run_in_threadpool(run))


async def _followed(resident: Resident, operation: Operation, wait: float) -> Response:
    await operation.settle(wait)
    state = operation.to_json()
    if state["running"]:
        resident.operations.keep(operation)
    elif error := operation.future.exception():
        raise error
    return answer(state, 202 if state["running"] else 200)


def _session(resident: Resident, body: Json) -> Session:
    if name := field(body, "conversation", str, ""):
        return resident.resume(name)
    return resident.open(field(body, "language", str, "") or None, field(body, "area", str, "")[:200] or None)


def _wait(given: object) -> float:
    return USUAL_WAIT if given is None else _number(given, "wait", LONGEST_WAIT)


def _number(given: object, name: str, most: float) -> float:
    try:
        if 0 <= (number := float(str(given))) <= most:
            return number
    except ValueError:
        pass
    raise DeixisError(f'"{name}" must be a number from 0 to {most:g}')


ROUTES = [
    Route("/assistant/say", hear, methods=["POST"]),
    Route("/assistant/confirm", confirm, methods=["POST"]),
    Route("/assistant/correct", correct, methods=["POST"]),
    Route("/assistant/transcribe", transcribe, methods=["POST"]),
    Route("/assistant/operations", operations),
    Route("/assistant/operations/{name}", operation),
    Route("/assistant/operations/{name}/cancel", cancel, methods=["POST"]),
    Route("/assistant/tools", tools),
    Route("/assistant/history", history),
    Route("/assistant/status", status),
]
