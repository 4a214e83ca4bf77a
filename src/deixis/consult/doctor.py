"""What `deixis doctor` says of the language models."""

import time
from collections.abc import Iterator
from dataclasses import replace

from deixis.config import Config
from deixis.consult.settings import local_ollama, read_cascade, read_persona, read_tier
from deixis.consult.shapes import EscalationSection, TierSection
from deixis.errors import DeixisError
from deixis.finding import Finding
from deixis.models import apis
from deixis.models.chat import Miss, Tier

# By the least memory, in GiB, of a machine that runs it beside its other work.
RECOMMENDED = {16: "qwen3:4b-instruct", 6: "qwen3:1.7b", 0: "qwen2.5-coder:0.5b"}
_PATIENCE = 3.0  # seconds


def check(config: Config) -> Iterator[Finding]:
    tiers = read_cascade(config).tiers
    yield from map(_checked, tiers)
    if not tiers:
        yield _discovered(config)
    if section := config.section("escalation", EscalationSection):
        tier = read_tier(config, "escalation", section)
        asks = "after your yes" if section.confirm else "without asking; confirm = true requires a yes"
        state = tier.fault or f"questions that nothing answers go to {tier.name} at {tier.host}, {asks} (not contacted)"
        yield Finding("error" if tier.fault else "ok", "escalation", state)
    if tiers or section:
        read_persona(config)


def _checked(tier: Tier) -> Finding:
    subject, began = f"model {tier.name}", time.monotonic()
    try:
        served = apis.served(replace(tier, connect_timeout=_PATIENCE), _PATIENCE)
    except Miss as miss:  # a server that sleeps is part of normal life
        asleep = miss.outcome in ("asleep", "timeout")
        return Finding("warning" if asleep else "error", subject, f"{miss}; it is skipped until it answers")
    seconds = time.monotonic() - began
    if tier.api == "ollama" and not {tier.model.lower(), f"{tier.model.lower()}:latest"} & {*map(str.lower, served)}:
        return Finding("error", subject, f"Ollama at {tier.host} does not have it: run `ollama pull {tier.model}`")
    if tier.api == "openai" and len(served) > 1 and not {tier.model, f"{tier.model}:latest"} & {*served}:
        return Finding("warning", subject, f"{tier.host} lists other models, such as {', '.join(served[:3])}")
    if seconds > tier.connect_timeout:
        advice = f"raise connect_timeout ({tier.connect_timeout:g} s) if it is taken for asleep"
        return Finding("warning", subject, f"{tier.host} took {seconds:.1f} s to answer: {advice}")
    return Finding("ok", subject, f"{tier.api} at {tier.host}")


def _discovered(config: Config) -> Finding:
    import psutil

    memory = psutil.virtual_memory().total / 2**30
    advised = next(model for least, model in RECOMMENDED.items() if memory >= 0.9 * least)
    try:
        tier = read_tier(config, "OLLAMA_HOST", TierSection.model_validate({"model": advised, "url": local_ollama()}))
        served = apis.served(tier, _PATIENCE)
    except DeixisError:
        return Finding("ok", "models", "none is configured, and no local Ollama answers; Deixis works without one")
    chat = [name for name in served if "embed" not in name]
    entry = f'add to the config: [[models]] model = "{advised}"'
    advice = entry if advised in served else f"run `ollama pull {advised}`, then {entry}"
    has = f" (it has {', '.join(chat[:5])})" if chat else ""
    return Finding("ok", "models", f"none is configured; Ollama runs at {tier.host}{has}: {advice}")
