"""The forms in which a choice is put to a model, and how much of its reply counts. Each variant swaps one piece."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from deixis.errors import DeixisError
from deixis.models.chat import Completion, Message, Prompt
from deixis.models.offer import Offer, literal
from deixis.models.parse import NONE, parse_json, parse_python
from deixis.table.model import Json

_LONGEST_REPLY = 96  # tokens
_BRIEF = f"Reply with one call, or {NONE}."
_DETAILED = f"""You turn the user's request into a call to one of these functions.
- Read the request carefully, and choose the one function that does exactly what is asked.
- Mind the direction: on or off, up or down, start or stop.
- Take argument values from the request only. Never invent one.
- If no function fits, or if the request is negated or ambiguous, reply {NONE}.
- Reply with the call alone, without any explanation."""


def _signatures(offers: Sequence[Offer]) -> str:
    return "\n".join(offer.signature for offer in offers)


def _schemas(offers: Sequence[Offer]) -> str:
    tools = ({"name": offer.function, "description": offer.summary, "parameters": offer.schema} for offer in offers)
    return "\n".join(json.dumps(tool, ensure_ascii=False) for tool in tools)


def python_call(function: str, args: Json) -> str:
    return f"{function}({', '.join(f'{name}={literal(value)}' for name, value in args.items())})"


def _json_call(function: str, args: Json) -> str:
    return json.dumps({"name": function, "arguments": args}, ensure_ascii=False)


def _grammar(offers: Sequence[Offer]) -> Json:
    def call(name: str, more: Json) -> Json:
        shapes = {"name": {"const": name}} | more
        return {"type": "object", "properties": shapes, "required": list(shapes), "additionalProperties": False}

    return {"anyOf": [*(call(offer.function, {"arguments": offer.schema}) for offer in offers), call(NONE, {})]}


def _vote(completion: Completion, offers: Sequence[Offer], named: Offer) -> dict[str, float]:
    return {named.function: 1.0}


def _likelihood(completion: Completion, offers: Sequence[Offer], named: Offer) -> dict[str, float]:
    """Each function's probability, read where its name parts from the one that the model wrote."""
    whole = "".join(token.text for token in completion.tokens)
    start = whole.find(named.function)
    if start < 0:  # the server gives no log-probabilities
        return _vote(completion, offers, named)
    end = start + len(named.function) + 1
    rivals = {offer.function: whole[:start] + offer.function + whole[end - 1 : end] for offer in offers}
    shares, along, written = dict.fromkeys(rivals, 0.0), 1.0, ""
    for token in completion.tokens:
        if len(written) + len(token.text) > start:
            for text, logprob in token.rivals.items():
                led = [name for name, path in rivals.items() if _agree(written + text, path)]
                for name in led if text and text != token.text and len(written + text) > start else ():
                    shares[name] += along * math.exp(logprob) / len(led)
            along *= math.exp(token.rivals[token.text])
        written += token.text
        if len(written) >= end:
            break
    shares[named.function] += along
    total = sum(shares.values())
    return {name: share / total for name, share in shares.items()} if total else {}


def _agree(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)


@dataclass(frozen=True)
class Form:
    instruction: str = _BRIEF
    menu: Callable[[Sequence[Offer]], str] = _signatures
    write: Callable[[str, Json], str] = python_call
    parse: Callable[[str, Sequence[Offer]], tuple[Offer, Json]] = parse_python
    grammar: Callable[[Sequence[Offer]], Json | None] = lambda offers: None
    weigh: Callable[[Completion, Sequence[Offer], Offer], dict[str, float]] = _vote
    logprobs: bool = False

    def prompt(self, sentence: str, offers: Sequence[Offer]) -> Prompt:
        """The menu, one exchange for each candidate's example, then the sentence."""
        messages = [Message("system", f"{self.menu(offers)}\n{self.instruction}")]
        for offer in offers:
            if offer.example:
                reply = self.write(offer.function, offer.example_args or {})
                messages += [Message("user", offer.example), Message("assistant", reply)]
        return Prompt((*messages, Message("user", sentence)), _LONGEST_REPLY, self.grammar(offers), self.logprobs)


_CHANGES: dict[str, tuple[str, Callable[[Form], Form]]] = {
    "model-instructions": (
        "five lines of instructions in place of one",
        lambda form: replace(form, instruction=_DETAILED),
    ),
    "model-json-schema": (
        "candidates as JSON Schema and calls as JSON, in place of Python",
        lambda form: replace(form, menu=_schemas, write=_json_call, parse=parse_json),
    ),
    "model-constrained": (
        "calls as JSON, which the server's decoder holds to the candidates",
        lambda form: replace(form, write=_json_call, parse=parse_json, grammar=_grammar),
    ),
    "model-likelihood": (
        "the model's likelihood of each candidate is added to the ranker's, in place of its vote",
        lambda form: replace(form, weigh=_likelihood, logprobs=True),
    ),
}
VARIANTS = {name: description for name, (description, _) in _CHANGES.items()}


def build_form(variants: Iterable[str] = ()) -> Form:
    form = Form()
    for name in variants:
        if name not in _CHANGES:
            raise DeixisError(f"unknown model variant {name}; choose among {', '.join(VARIANTS)}")
        form = _CHANGES[name][1](form)
    return form
