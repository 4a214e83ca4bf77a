"""From the config, flags and variables to tiers."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from deixis.config import Config
from deixis.config.variables import Variables
from deixis.models.cascade import Cascade
from deixis.models.chat import Tier
from deixis.paths import config_dir
from deixis.table.files import read_text

if TYPE_CHECKING:
    from deixis.consult.shapes import CascadeSection, ServedSection

OLLAMA_PORT = 11434
LONGEST_PERSONA = 4000  # bytes

_ENDPOINT = re.compile(r"/(api(/chat|/generate)?|chat/completions)/?$")


def with_models(config: Config, models: Sequence[str] = (), variants: Sequence[str] = ()) -> Config:
    """The config with other tiers, each "MODEL" or "MODEL@URL" ("none" for no tier), or other model variants."""
    data = dict(config.data)
    if models:
        specs = [re.split(r"@(?=https?://)", spec, maxsplit=1) for spec in models if spec != "none"]
        data["models"] = [dict(zip(("model", "url"), spec, strict=False)) for spec in specs]
    if variants and isinstance(section := data.get("cascade", {}), dict):
        data["cascade"] = section | {"variants": ",".join(variants).replace(",", " ").split()}
    return replace(config, data=data)


def local_ollama() -> str:
    """Where Ollama's own client would look."""
    host = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/").replace("0.0.0.0", "127.0.0.1") or "127.0.0.1"
    if "://" in host:
        return host
    host = f"127.0.0.1{host}" if host.startswith(":") else host
    return f"http://{host}" if re.search(r":\d+$", host) else f"http://{host}:{OLLAMA_PORT}"


def read_options(config: Config) -> "CascadeSection":
    from deixis.consult.shapes import CascadeSection

    return config.section("cascade", CascadeSection) or CascadeSection.model_validate({})


def read_cascade(config: Config) -> Cascade:
    """A new cascade, for its caller to close. It may have no tier."""
    if not config.data.get("models"):
        return Cascade(())
    from deixis.consult.shapes import TierSection

    if isinstance(config.data["models"], dict):
        raise config.error("models", "write [[models]], with two brackets, above each tier")
    tiers: list[Tier] = []
    for number, section in enumerate(config.get("models", list[TierSection], []), 1):
        tier = read_tier(config, f"models[{number}]", section, trust=section.trust, uses=tuple(section.uses))
        taken = any(tier.name == other.name for other in tiers)
        tiers.append(replace(tier, name=f"{tier.name} #{number}") if taken else tier)
    return Cascade(tiers, read_options(config).deadline)


def read_tier(config: Config, key: str, section: "ServedSection", **more: Any) -> Tier:
    variables = Variables(config.path)
    url, secret = variables.expand(section.url).strip(), variables.expand(section.api_key).strip()
    if not url and section.api == "openai":
        raise config.error(f"{key}.url", "it is needed, such as http://127.0.0.1:8080/v1")
    if not (secret.isascii() and secret.isprintable()):
        raise config.error(f"{key}.api_key", "expected one line of ASCII")
    try:
        address = urlsplit(url := url or local_ollama())
        sound = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        sound = False
    if not (sound and url.isascii() and url.isprintable() and " " not in url):
        raise config.error(f"{key}.url", "expected http://HOST:PORT or https://HOST/PATH")
    if address.username or address.password:
        raise config.error(f"{key}.url", "give the key as api_key, not in the address")
    path = _ENDPOINT.sub("", address.path).rstrip("/")
    api = section.api or ("openai" if path else "ollama")
    path = path.removesuffix("/v1") if api == "ollama" else path or "/v1"
    # Ollama reloads a model whose context changes, so the size is sent only when the owner chose one.
    sized = {"num_ctx": section.context} if api == "ollama" and "context" in section.model_fields_set else {}
    return Tier(
        name=section.name or section.model,
        api=api,
        url=address._replace(path=path).geturl(),
        key=secret,
        fault=f"set the variable {variables.unset[0]}" if variables.unset else "",
        options=sized | section.options,
        **section.model_dump(
            include={"model", "timeout", "connect_timeout", "context", "reasoning_tokens", "keep_alive"}
        ),
        **more,
    )


def read_persona(config: Config) -> str:
    """The owner's words on tone. It is read at each use, so that an edit holds at once."""
    named = read_options(config).persona
    file = config.resolve(named) if named else config_dir() / "persona.md"
    return read_text(file, LONGEST_PERSONA).strip() if named or file.exists() else ""
