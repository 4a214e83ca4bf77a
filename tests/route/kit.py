"""Short ways to declare a table, and to say what a decision must be."""

import pytest
from hypothesis import HealthCheck, settings

from deixis.route.decision import Abstain, AskArgument, AskWhich, Propose
from deixis.table.model import Call, Item, Kind, Risk, Server, Tool
from deixis.table.validate import fault

quick = settings(
    derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


def field(kind, description="", **more):
    return {"type": kind, **({"description": description} if description else {}), **more}


def text(description="", **more):
    return field("string", description, **more)


def integer(description="", **more):
    return field("integer", description, **more)


def record(optional="", /, **properties):
    return field("object", properties=properties, required=[one for one in properties if one not in optional.split()])


def tool(name, description, optional="", /, **properties):
    """A tool of no server yet. Its parameters are required, but for those that `optional` names."""
    return Tool("", name, description, record(optional, **properties))


def server(name, description, *tools):
    return Server(name, description, tuple(Tool(**vars(one) | {"server": name}) for one in tools))


def kind(name, glob, *items):
    return Kind(name, (glob,), tuple(one if isinstance(one, Item) else Item(one, (one,)) for one in items))


def call(name, /, **args):
    """A call, by its tool's name without the server."""
    return Call(name, args)


def cases(*rows):
    """Rows of a router's name, a sentence and its call."""
    return pytest.mark.parametrize(
        ("router", "sentence", "expected"), rows, indirect=["router"], ids=[row[1] for row in rows]
    )


def short(candidate):
    return Call(candidate.tool.partition(".")[2], candidate.args)


def shown(decision):
    """A decision in one line, for a failure's message."""

    def listed(candidates):
        return ", ".join(f"{short(one).tool}{one.args} p={one.probability:.2f}" for one in candidates)

    match decision:
        case Propose():
            return f"calls {listed(decision.steps)}"
        case AskWhich():
            return f"asks which of {listed(decision.candidates)}"
        case AskArgument():
            return f"asks {decision.parameter} of {listed([decision.candidate])} among {decision.choices}"
        case Abstain():
            return f"abstains ({decision.reason}), nearest {listed(decision.ranking[:1])}"
    return repr(decision)


def assert_proposes(router, decision, *expected):
    """Exactly these calls, in order, each valid against its schema."""
    assert isinstance(decision, Propose), shown(decision)
    assert [short(step) for step in decision.steps] == list(expected), shown(decision)
    for step in decision.steps:
        assert fault(router.table.tools[step.tool], step.args) is None


def assert_calls(router, sentence, *expected):
    decision = router.decide(sentence)
    assert_proposes(router, decision, *expected)
    return decision


def assert_abstains(router, sentence, *reasons):
    decision = router.decide(sentence)
    assert isinstance(decision, Abstain), shown(decision)
    assert decision.reason in reasons, shown(decision)
    return decision


def assert_asks(router, sentence, name, parameter):
    decision = router.decide(sentence)
    assert isinstance(decision, AskArgument), shown(decision)
    assert (short(decision.candidate).tool, decision.parameter) == (name, parameter), shown(decision)
    return decision


def assert_no_call(router, sentence):
    decision = router.decide(sentence)
    assert not isinstance(decision, Propose), shown(decision)
    return decision


def assert_changes_nothing(router, sentence):
    decision = router.decide(sentence)
    assert not isinstance(decision, Propose) or {step.risk for step in decision.steps} == {Risk.READ}, shown(decision)


def assert_leads(router, sentence, expected):
    """For a sentence near the threshold: the exact call is made, or offered first."""
    decision = router.decide(sentence)
    assert isinstance(decision, Propose | AskWhich), shown(decision)
    assert short((decision.steps if isinstance(decision, Propose) else decision.candidates)[0]) == expected
