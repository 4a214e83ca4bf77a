"""The next message of a chat: a call for the client to run, a question, or the words for a result."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from deixis.act.door import Cleared, Order, Refusal
from deixis.act.verdict import judged
from deixis.assistant import Assistant, Conversation, Outcome, Reply
from deixis.assistant.turn import reported
from deixis.builtin.home.wording import word_result
from deixis.errors import DeixisError
from deixis.front.serve.dropin.chat import Chat, Message, ToolCall
from deixis.front.serve.dropin.questions import worded
from deixis.front.serve.dropin.tables import SERVER, Setting, Tables
from deixis.front.serve.dropin.threads import Thread, Threads
from deixis.front.serve.gate import Rank, client_address
from deixis.front.serve.operations import Operation
from deixis.front.serve.resident import Resident, Session
from deixis.packs.replies import say
from deixis.route.decision import LONGEST_SENTENCE, Candidate
from deixis.route.router import Router
from deixis.table.mcp_result import result_of_text
from deixis.table.model import Risk, Tool
from deixis.table.source import Result, Status

OWN_TOOLS_WAIT = 20.0  # seconds; then the call goes on in the background


async def respond(request: Request, chat: Chat) -> Message:
    endpoint: Endpoint = request.app.state.endpoint
    return await endpoint.respond(chat, client_address(request.scope), request.scope["rank"])


class Endpoint:
    def __init__(self, resident: Resident) -> None:
        self._resident = resident
        self._tables = Tables()
        self._threads = Threads()

    async def respond(self, chat: Chat, address: str, rank: Rank) -> Message:
        if not chat.messages or chat.messages[-1].role == "assistant":
            raise DeixisError("the last message must be the user's, or a tool's result")
        own = rank is Rank.OWNER and self._resident.reloader.settings.drop_in_runs_my_tools
        if own and not chat.tools and chat.messages[-1].role == "user":
            return await self._run_own(chat, address)
        return await run_in_threadpool(self._designate, chat, address)

    def _designate(self, chat: Chat, address: str) -> Message:
        owner = self._resident.reloader.assistant
        setting = self._tables.setting(chat, owner.routing, owner.language)
        caller = (address, chat.user, setting.area, setting.assistant.catalog.table().fingerprint)
        thread = self._threads.take(caller, _up_to_our_last(chat.messages))
        if thread is None:
            thread = Thread(setting.assistant.conversation(area=setting.area, learns=False))
        step = _after_sentence if chat.messages[-1].role == "user" else _after_results
        message = step(chat, thread, setting)
        self._threads.park(caller, (*chat.messages, message), thread)
        return message

    async def _run_own(self, chat: Chat, address: str) -> Message:
        resident, caller, text = self._resident, (address, chat.user), chat.messages[-1].text
        thread = self._threads.take(caller, _up_to_our_last(chat.messages))
        session = thread.conversation if thread and isinstance(thread.conversation, Session) else Session()

        def work(assistant: Assistant, conversation: Conversation, operation: Operation) -> Reply:
            return conversation.say(text, progress=operation.note, cancel=operation.cancel)

        operation = resident.start(session, text, work)
        await operation.settle(OWN_TOOLS_WAIT)
        if operation.future.done():
            message = Message("assistant", str(operation.future.result()))
        else:
            resident.operations.keep(operation)
            message = Message("assistant", say(session.bound[1].language if session.bound else "", "serve.background"))
        self._threads.park(caller, (*chat.messages, message), Thread(session))
        return message


def _up_to_our_last(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    ours = [index for index, message in enumerate(messages) if message.role == "assistant"]
    return messages[: ours[-1] + 1] if ours else ()


def _after_sentence(chat: Chat, thread: Thread, setting: Setting) -> Message:
    assert isinstance(thread.conversation, Conversation)
    reply = thread.conversation.say(chat.messages[-1].text)
    if reply.outcome is not Outcome.DELEGATED:
        thread.plan = ()
        return Message("assistant", worded(reply, setting) if chat.tools else say(reply.language, "serve.no_tools"))
    thread.plan = tuple(ToolCall(step.tool.partition(".")[2], step.args) for step in reply.steps)
    return Message("assistant", calls=thread.plan[:1])  # one at a time, so that a failure stops the rest


def _after_results(chat: Chat, thread: Thread, setting: Setting) -> Message:
    assert isinstance(thread.conversation, Conversation)
    start = max((index for index, message in enumerate(chat.messages) if message.role == "user"), default=0)
    sentence, since = chat.messages[start].text[:LONGEST_SENTENCE], chat.messages[start:]
    sent = [call for message in since for call in message.calls]
    payloads = [message.text for message in since if message.role == "tool"]
    if not sent:
        raise DeixisError("a tool's result must follow the assistant's message that holds its call")
    router = setting.assistant.router()
    language = thread.conversation.language if thread.plan else router.language(sentence, setting.assistant.language)
    plan = thread.plan or tuple(sent)
    steps = tuple(_cleared(call, setting, router) for call in plan)
    results = [_result(step, payload, setting, language) for step, payload in zip(steps, payloads, strict=False)]
    if len(sent) == len(results) < len(plan) and all(result.status is Status.DONE for result in results):
        return Message("assistant", calls=(plan[len(sent)],))
    thread.plan = ()
    return Message("assistant", str(reported(Order(thread.conversation.id, sentence, steps), results, language)))


def _cleared(call: ToolCall, setting: Setting, router: Router) -> Cleared:
    """For its wording alone. A result may come back without its tool, which some clients send only once."""
    candidate = Candidate(f"{SERVER}.{call.name}", call.args, risk=Risk.READ)
    try:
        return setting.assistant.door.clear(candidate, router)
    except Refusal:
        return Cleared(Tool(SERVER, call.name), candidate.call, Risk.UNKNOWN, {})


def _result(step: Cleared, payload: str, setting: Setting, language: str) -> Result:
    return judged(word_result(step.call, payload, language) if setting.home else result_of_text(payload), step.risk)
