"""A small table for the tests of language models, with the calls that reached it."""

from typing import Annotated

from deixis import Assistant, Names, Risk, Toolbox
from deixis.config import Config
from deixis.route.decision import AskArgument, AskWhich, Context
from deixis.route.router import Router

Bed = Annotated[str, Names("bed")]


def yard():
    box, ran = Toolbox("yard", "The garden"), []

    @box.names("bed")
    def beds():
        return ["roses", "herbs"]

    @box.tool(risk=Risk.REVERSIBLE, examples=["water the herbs", "start the sprinkler on the herbs"])
    def start_watering(bed: Bed):
        """Start watering a bed."""
        ran.append(("start_watering", bed))

    @box.tool(risk=Risk.REVERSIBLE, examples=["stop watering the herbs"])
    def stop_watering(bed: Bed):
        """Stop watering a bed."""
        ran.append(("stop_watering", bed))

    @box.tool(risk=Risk.DESTRUCTIVE, examples=["uproot the herbs"])
    def delete_bed(bed: Bed):
        """Dig up a bed for good."""
        ran.append(("delete_bed", bed))

    @box.tool(risk=Risk.READ, examples=["how wet are the herbs"])
    def get_moisture(bed: Bed):
        """Get the soil moisture of a bed."""
        ran.append(("get_moisture", bed))
        return "31%"

    @box.tool(risk=Risk.READ)
    def fetch_forecast(url: str):
        """Fetch the forecast."""
        ran.append(("fetch_forecast", url))

    return box, ran


def doubt(router, text, language="en", **probabilities):
    """The question that the router would ask if it gave these tools these odds, whatever its weights are today."""
    index, reading = router.index, router.index.reader.read(text, language)
    ranking = tuple(
        router._decider.candidate(index.evidence(index.columns[f"yard.{name}"][0], reading, Context()), probability)
        for name, probability in probabilities.items()
    )
    return AskWhich(text=text, language=language, ranking=ranking, candidates=ranking)


def hesitate(monkeypatch, text, **probabilities):
    """Make every router doubt this one sentence: its tool, or the value that the first tool lacks."""
    decide = Router.decide

    def doubting(router, said, *more):
        if said != text:
            return decide(router, said, *more)
        asked = doubt(router, said, **probabilities)
        if missing := asked.ranking[0].missing:
            return AskArgument(text=said, language="en", candidate=asked.ranking[0], parameter=missing[0])
        return asked

    monkeypatch.setattr(Router, "decide", doubting)


def configured(**sections):
    """An assistant on the yard and these sections of a config, and the calls that reach the yard."""
    box, ran = yard()
    return Assistant.from_config(Config({"builtins": {"enabled": False}} | sections), sources=[box]), ran


def entry(tier, **more):
    """A tier as the config writes it."""
    keys = ("name", "api", "url", "model", "options", "connect_timeout")
    return {key: getattr(tier, key) for key in keys} | more
