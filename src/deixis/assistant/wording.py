"""The words of a reply, built from the decision and from the real result."""

import json
import re
from collections.abc import Sequence

from deixis.act.door import Cleared, Order, name_of
from deixis.assistant.display import printable, shown
from deixis.packs.replies import say
from deixis.reply import Choice, Grid
from deixis.route.decision import Abstain, AskArgument, AskWhich, Candidate
from deixis.table.masking import masked
from deixis.table.model import Call, Risk, Table, Tool
from deixis.table.source import Result, Status
from deixis.table.validate import properties

MOST_CHOICES = 12  # named in a question
MOST_LEFT_OUT = 3  # words


def signature(call: Call) -> str:
    """The exact call. What cannot be printed is escaped, so that nothing in it can hide."""
    args = ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in masked(call.args).items())
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in f"{call.tool}({args})")


def summary(tool: Tool) -> str:
    """The first sentence of a description."""
    return printable(re.split(r"\.(?:\s|$)|\n", tool.description.strip())[0], 100)


def plan(order: Order) -> str:
    lines = []
    for step in order.steps:
        hidden = [name_of(item) for items in step.targets.values() for item in items if name_of(item) != item.value]
        lines.append(signature(step.call) + (f"  # {printable(', '.join(hidden))}" if hidden else ""))
    return "\n".join(f"  {line}" if len(lines) == 1 else f"  {n}. {line}" for n, line in enumerate(lines, 1))


def confirmation(order: Order, language: str) -> str:
    if order.risk is Risk.DESTRUCTIVE:
        return say(language, "talk.confirm_destructive", plan=plan(order))
    return say(language, "talk.confirm", plan=plan(order))


def action(step: Cleared) -> str:
    """A call in a few words, with the names of its targets."""
    values = [
        ", ".join(dict.fromkeys(map(name_of, step.targets[name]))) if name in step.targets else _argument(name, value)
        for name, value in masked(step.call.args).items()
        if name not in step.tool.fixed and value is not None
    ]
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]+", " ", step.tool.name).lower()
    return printable(f"{name} ({', '.join(values)})" if values else name, 200)


def _argument(name: str, value: object) -> str:
    if isinstance(value, str):
        return " ".join(value.split())
    return f"{name.replace('_', ' ')} {json.dumps(value, ensure_ascii=False)}"


def outcome(step: Cleared, result: Result, language: str) -> tuple[str, tuple[Grid, ...]]:
    try:
        said, grids = (printable(result.text), ()) if result.data is None else shown(result.data, language)
    except Exception:  # a result that cannot be shown does not mean that the action failed
        said, grids = say(language, "talk.unshown"), ()
    if result.worded:
        return printable(result.text), grids if isinstance(result.data, list) else ()
    if result.status is Status.DONE and step.risk is Risk.READ:
        return said or say(language, "talk.empty", action=action(step)), grids
    key = "no_answer" if result.status is Status.UNKNOWN and step.risk is Risk.READ else str(result.status)
    separator = "\n" if "\n" in said else " "
    return f"{say(language, f'talk.{key}', action=action(step))}{separator}{said}".rstrip(), grids


def not_run(steps: Sequence[Cleared], language: str) -> str:
    return say(language, "talk.not_run", actions=", ".join(map(action, steps)))


def question(asked: AskWhich | AskArgument, table: Table) -> tuple[str, tuple[Choice, ...]]:
    language = asked.language
    if isinstance(asked, AskWhich):
        labels = [_option(candidate, table) for candidate in asked.candidates]
        if len(labels) == 1:
            answers = say(language, "talk.true"), say(language, "talk.false")
            return did_you_mean(asked, labels[0]), tuple(Choice(one, one) for one in answers)
        options = "\n".join(f"  {number}. {label}" for number, label in enumerate(labels, 1))
        choices = tuple(Choice(label, str(number)) for number, label in enumerate(labels, 1))
        return say(language, "talk.which", options=options), choices
    tool = table.tools[asked.candidate.tool]
    schema = properties(tool).get(asked.parameter)
    hint = summary(Tool("", "", str(schema.get("description", "")))) if isinstance(schema, dict) else ""
    parameter = asked.parameter.replace("_", " ") + (f" ({hint})" if hint and not asked.choices else "")
    parts = [say(language, "talk.unknown_name", name=printable(asked.unknown))] if asked.unknown else []
    if asked.choices:
        names = printable(", ".join(asked.choices[:MOST_CHOICES])) + ("…" if asked.choices[MOST_CHOICES:] else "")
        parts.append(say(language, "talk.which_name", tool=tool.id, names=names))
    else:
        parts.append(say(language, "talk.argument", tool=tool.id, parameter=parameter))
    return " ".join(parts), tuple(Choice(name, name) for name in asked.choices[:MOST_CHOICES])


def did_you_mean(asked: AskWhich, option: str) -> str:
    """The question on a single call, after the words of the sentence that it leaves out."""
    text, words = say(asked.language, "talk.did_you_mean", option=option), asked.candidates[0].unexplained
    if not words:
        return text
    left_out = printable(", ".join(words[:MOST_LEFT_OUT]), 60) + ("…" if words[MOST_LEFT_OUT:] else "")
    return f"{say(asked.language, 'talk.left_out', words=left_out)} {text}"


def _option(candidate: Candidate, table: Table) -> str:
    tool = table.tools[candidate.tool]
    call = signature(Call(tool.id, {name: value for name, value in candidate.args.items() if name not in tool.fixed}))
    return f"{summary(tool)} — {call}" if summary(tool) else call


def abstention(decision: Abstain) -> str:
    detail = f" ({printable(decision.detail, 200)})" if decision.detail else ""
    return say(decision.language, f"talk.{decision.reason}", detail=detail)
