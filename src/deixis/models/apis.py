"""Ollama's own API and the OpenAI-compatible one."""

import math
import re
import threading
import time
from collections.abc import Callable
from typing import Any

from deixis.models.chat import Completion, Miss, Outcome, Prompt, Tier, Token
from deixis.models.transport import exchange
from deixis.table.model import Json

SEED = 1
_RIVALS = 20  # the most that Ollama and OpenAI give
_FEWEST_BYTES, _MOST_BYTES = 2.5, 10  # in a token, on average over a prompt
_OVERFLOW = re.compile(r"context[ _](?:size|length|window)|prompt is too long", re.IGNORECASE)
_THOUGHT = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_OPTIONAL = ("max_tokens", "temperature", "seed", "logprobs")  # each is refused by some hosted model
_LOADING = 300.0  # seconds


def complete(tier: Tier, prompt: Prompt, seconds: float, cancelled: threading.Event | None = None) -> Completion:
    """One reply. Raises Miss."""
    size = sum(len(message.content.encode(errors="replace")) for message in prompt.messages)
    if (needed := math.ceil(size / _FEWEST_BYTES) + prompt.longest_reply) > tier.context:
        raise Miss(Outcome.OVERFLOW, f"about {needed} tokens are needed, and its context is set to {tier.context}")
    end = time.monotonic() + seconds

    def post(path: str, body: Json) -> Any:
        return _checked(tier, *exchange(tier, path, body, max(0, end - time.monotonic()), cancelled))

    try:
        completion, read = (_ollama if tier.api == "ollama" else _openai)(tier, prompt, post)
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
        raise Miss(Outcome.ERROR, f"the reply is not that of the {tier.api} API") from None
    # Ollama's /v1 drops the start of a long prompt, and only its count of tokens gives that away.
    if tier.api != "ollama" and isinstance(read, int) and 0 < read * _MOST_BYTES < size:
        raise Miss(Outcome.OVERFLOW, f"the server cut the prompt to {read} tokens")
    return completion


def spoken(completion: Completion) -> str:
    """The reply without a reasoning model's thoughts."""
    return _THOUGHT.sub("", completion.text).strip()


def served(tier: Tier, seconds: float) -> list[str]:
    """The names of the server's models. Raises Miss."""
    path, key, name = ("/api/tags", "models", "name") if tier.api == "ollama" else ("/models", "data", "id")
    data = _checked(tier, *exchange(tier, path, None, seconds))
    try:
        return [str(model[name]) for model in data[key] or ()]
    except (LookupError, TypeError):
        raise Miss(Outcome.ERROR, f"the reply is not that of the {tier.api} API") from None


def wake(tier: Tier) -> None:
    """Return once the tier can serve. Ollama gives up loading a model when its client hangs up, so this one waits."""
    if tier.api == "ollama":
        _checked(tier, *exchange(tier, "/api/chat", _ollama_body(tier, {}) | {"messages": []}, _LOADING))
    elif (status := exchange(tier, "/models", None, 10)[0]) >= 500:
        raise Miss(Outcome.ERROR, f"HTTP {status}")


def _ollama_body(tier: Tier, options: Json) -> Json:
    body = {"model": tier.model, "stream": False, "options": options | tier.options}
    return body if tier.keep_alive is None else body | {"keep_alive": tier.keep_alive}


def _ollama(tier: Tier, prompt: Prompt, post: Callable[[str, Json], Any]) -> tuple[Completion, object]:
    longest = prompt.longest_reply + tier.reasoning_tokens
    # Its default penalty on repetition keeps a model from copying a name out of the prompt.
    options = {"temperature": prompt.temperature, "seed": SEED, "num_predict": longest, "repeat_penalty": 1}
    body = _ollama_body(tier, options)
    body |= _shared(prompt) | {"truncate": False}
    if not tier.reasoning_tokens:
        body["think"] = False
    if prompt.schema:
        body["format"] = prompt.schema
    data = post("/api/chat", body)
    return _completion(data["message"], data.get("logprobs"), data.get("done_reason")), None


def _openai(tier: Tier, prompt: Prompt, post: Callable[[str, Json], Any]) -> tuple[Completion, object]:
    longest = prompt.longest_reply + tier.reasoning_tokens
    body = {"model": tier.model, "temperature": prompt.temperature, "seed": SEED, "max_tokens": longest}
    if prompt.schema:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "call", "schema": prompt.schema}}
    body |= tier.options | _shared(prompt)
    while True:
        try:
            data = post("/chat/completions", body)
            break
        except _Refused as error:
            refused = next((name for name in _OPTIONAL if name in body and name in error.detail), None)
            if refused is None:
                raise
            body = {name: value for name, value in body.items() if not name.endswith(refused)}
            if refused == "max_tokens":
                body["max_completion_tokens"] = longest
    choice = data["choices"][0]
    tokens = (choice.get("logprobs") or {}).get("content")
    read = (data.get("usage") or {}).get("prompt_tokens")
    return _completion(choice["message"], tokens, choice.get("finish_reason")), read


def _shared(prompt: Prompt) -> Json:
    body = {"messages": [message._asdict() for message in prompt.messages], "stream": False}
    return body | {"logprobs": True, "top_logprobs": _RIVALS} if prompt.logprobs else body


def _completion(message: Json, tokens: Any, reason: object) -> Completion:
    text = message["content"] or ""
    read = tuple(
        Token(str(one["token"]), {str(r["token"]): _logprob(r) for r in (*(one.get("top_logprobs") or ()), one)})
        for one in tokens or ()
    )
    return Completion(text.encode(errors="replace").decode(), read, cut=reason == "length")


def _logprob(token: Json) -> float:
    value = float(token.get("logprob") or 0)
    return min(value, 0.0) if math.isfinite(value) else -math.inf


class _Refused(Miss):
    """The server is up, and does not take this request."""


def _checked(tier: Tier, status: int, data: Any) -> Any:
    error = data.get("error") if isinstance(data, dict) else None
    if status == 200 and not error:
        return data
    said = str((error.get("message") if isinstance(error, dict) else error) or "")
    said = said.replace(tier.key, "[key]") if tier.key else said
    detail = f"HTTP {status} {''.join(char if char.isprintable() else ' ' for char in said[:300])}".strip()
    if status in (401, 403):
        raise Miss(Outcome.ERROR, f"HTTP {status}: the API key is missing or was refused")
    if _OVERFLOW.search(said):
        raise Miss(Outcome.OVERFLOW, detail)
    raise (_Refused if status in (400, 422) else Miss)(Outcome.ERROR, detail)
