"""Replies for a chat, which may be read aloud. A question ends with its mark: that makes a voice satellite listen."""

import re

from deixis.assistant import Outcome, Reply
from deixis.assistant.wording import did_you_mean, signature
from deixis.front.serve.dropin.tables import SERVER, Setting
from deixis.packs.replies import replies, say
from deixis.route.decision import AskArgument, AskWhich
from deixis.route.home import intent_of
from deixis.table.model import Call

_TARGETS = ("name", "area", "floor")


def worded(reply: Reply, setting: Setting) -> str:
    text, language, asked = reply.text, reply.language, reply.decision
    if reply.outcome is Outcome.CONFIRM:
        calls = ", ".join(_spelled(Call(step.tool, step.args), setting, language) for step in reply.steps)
        destructive = any(step.risk == "destructive" for step in reply.steps) and not setting.home
        text = say(language, "serve.confirm_destructive" if destructive else "serve.confirm", calls=calls)
    elif reply.outcome is Outcome.ASK:
        if setting.home and isinstance(asked, AskWhich):
            options = [_spelled(one.call, setting, language) for one in asked.candidates]
            listed = "\n".join(f"  {number}. {option}" for number, option in enumerate(options, 1))
            text = say(language, "talk.which", options=listed) if options[1:] else did_you_mean(asked, options[0])
        elif setting.home and isinstance(asked, AskArgument) and reply.choices:
            unknown = say(language, "talk.unknown_name", name=asked.unknown) + " " if asked.unknown else ""
            names = ", ".join(one.label for one in reply.choices) + "…" * (len(asked.choices) > len(reply.choices))
            text = unknown + say(language, "serve.which_name", names=names)
        text = re.sub(rf"\b{SERVER}\.(?=\w)", "", text)
        text += "" if text.endswith("?") else "\n" + say(language, "serve.your_choice")
    return "\n".join([*reply.notices, text, *map(str, reply.grids)])


def _spelled(call: Call, setting: Setting, language: str) -> str:
    """The exact call; for Home Assistant, what it does, since nobody would hear "unlock" in HassTurnOff."""
    targets = [str(call.args[key]) for key in _TARGETS if key in call.args]
    if setting.home and targets and call.args.keys() <= {*_TARGETS, "domain", "device_class"}:
        entities = (item for kind in setting.assistant.catalog.table().inventory for item in kind.items)
        named = {item.tags.get("domain") for item in entities if item.value == call.args.get("name")} - {None}
        domains = set(call.args.get("domain", ())) or named
        if len(domains) == 1:
            domain, intent, known = domains.pop(), intent_of(call.tool), replies(language, "serve")
            scope = [] if "name" in call.args else call.args.get("device_class", [domain])
            if phrase := known.get(f"{intent}_{domain}", known.get(intent)):
                return phrase.format(names=" ".join(targets) + "".join(f" ({one})" for one in scope))
    exact = signature(Call(call.tool.partition(".")[2], call.args))
    return say(language, "serve.run", call=exact)
