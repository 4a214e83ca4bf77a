"""What is measured: the owner's configuration, plus variants. Every variant is a piece of config."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from deixis import assembly
from deixis.config import Config, load_config
from deixis.config.shapes import InventorySection, RoutingSection, RuleSection, ToolSection
from deixis.consult.settings import read_cascade, read_options, with_models
from deixis.errors import DeixisError
from deixis.models import prompts
from deixis.models.chat import Tier
from deixis.setup import Routing
from deixis.table.files import parse_item
from deixis.table.model import Json, Kind, Risk, Rule, Table
from deixis.table.override import Override, overridden

SECTIONS = ("version", "routing", "rules", "tools", "inventory", "models", "cascade")
BUILT_IN = {
    **assembly.VARIANTS,
    **prompts.VARIANTS,
    "caution=N": "from -1 (acts sooner) to 1 (asks sooner)",
    "model=NAME[@URL]": "this language model in place of the config's; model=none for no model",
    "FILE.toml": "a piece of config: examples, rules, names, routing or models",
}


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Variant:
    name: str
    piece: Config

    @property
    def digest(self) -> str:
        return fingerprint(self.piece.data)

    @property
    def replaces(self) -> set[str]:
        """The settings that hold a single value: two variants that set the same one cannot be combined."""
        return {"models", "caution"} & {*self.piece.data, *self.piece.data.get("routing", ())}


def read_variants(words: Iterable[str]) -> list[Variant]:
    names = [name for word in words for name in ([word] if Path(word).suffix == ".toml" else word.split(","))]
    variants = [_variant(name.strip()) for name in dict.fromkeys(names) if name.strip()]
    for variant in variants:
        if sum(other.name == variant.name for other in variants) > 1:
            raise DeixisError(f"two variants are called {variant.name}: write them as files with different names")
    return variants


def _variant(name: str) -> Variant:
    key, _, value = name.partition("=")
    if name in assembly.VARIANTS or name in prompts.VARIANTS:
        return Variant(name, Config({"routing" if name in assembly.VARIANTS else "cascade": {"variants": [name]}}))
    if key == "model" and value:
        return Variant(re.sub(r"@https?://.*", "", name), with_models(Config(), [value]))  # its address is not recorded
    if key == "caution":
        variant = Variant(name, Config({"routing": {"caution": value}}, Path(name)))
    elif name.lower().endswith(".toml"):
        variant = Variant(Path(name).stem, load_config(name))
    else:
        raise DeixisError(f"unknown variant {name}; choose among {', '.join(BUILT_IN)}")
    for section in variant.piece.data.keys() - set(SECTIONS):
        raise variant.piece.error(section, f"a variant holds only {', '.join(SECTIONS[1:])}")
    variant.piece.section("routing", RoutingSection)
    return variant


@dataclass(frozen=True)
class Setup:
    config: Config
    routing: Routing
    variants: tuple[Variant, ...] = ()

    def plus(self, variants: Sequence[Variant]) -> "Setup":
        routing, data = self.routing, dict(self.config.data)
        for piece in (variant.piece for variant in variants):
            section = piece.section("routing", RoutingSection) or RoutingSection.model_validate({})
            rules = [Rule(one.tool, tuple(one.say), one.args) for one in piece.get("rules", list[RuleSection], [])]
            routing = Routing(
                (*routing.rules, *rules),
                tuple(dict.fromkeys([*routing.variants, *section.variants])),
                section.caution if "caution" in section.model_fields_set else routing.caution,
            )
            if "models" in piece.data:
                data["models"] = piece.data["models"]
            if "cascade" in piece.data:
                forms = [*read_options(replace(self.config, data=data)).variants, *read_options(piece).variants]
                data["cascade"] = data.get("cascade", {}) | piece.data["cascade"] | {"variants": forms}
        assembly.recipe_of(routing.variants)
        return Setup(replace(self.config, data=data), routing, (*self.variants, *variants))

    def without_models(self) -> "Setup":
        data = {key: value for key, value in self.config.data.items() if key not in ("models", "cascade")}
        return replace(self, config=replace(self.config, data=data))

    def seeded(self, seed: int) -> "Setup":
        """The mechanism draws nothing at random; only models take a seed."""
        if not self.tiers:
            return self
        tiers = [tier | {"options": tier.get("options", {}) | {"seed": seed}} for tier in self.config.data["models"]]
        return replace(self, config=replace(self.config, data=self.config.data | {"models": tiers}))

    @property
    def tiers(self) -> list[Tier]:
        return read_cascade(self.config).serving("route")

    def table(self, table: Table) -> Table:
        """The table with the variants' examples and names."""
        for variant in self.variants:
            table = _with_names(_with_tools(table, variant.piece), variant.piece)
        return table

    def check(self, tables: Iterable[Table]) -> None:
        """A variant that names no real tool would pass for an idea without effect."""
        tools = [tool for table in tables for tool in table.tools.values()]
        for piece in (variant.piece for variant in self.variants):
            named = [rule.tool for rule in piece.get("rules", list[RuleSection], [])]
            for glob in (*piece.get("tools", dict[str, ToolSection], {}), *named):
                if not any(map(Override(glob).covers, tools)):
                    raise DeixisError(f"{piece.where}: the table has no tool {glob}")

    def describe(self) -> Json:
        """For the record of a run: no address and no key."""
        return {
            "variants": [variant.name for variant in self.variants],
            "pieces": sorted(variant.digest for variant in self.variants),
            "assembly": list(self.routing.variants),
            "caution": self.routing.caution,
            "rules": len(self.routing.rules),
            "models": [{"name": tier.name, "model": tier.model, "api": tier.api} for tier in self.tiers],
            "prompt": list(read_options(self.config).variants),
            "digest": fingerprint(asdict(self.routing), [one.digest for one in self.variants], self.model_digest),
        }

    @property
    def model_digest(self) -> str:
        """All that a model's opinion depends on, beside the mechanism's decision and the table."""
        caution = assembly.recipe_of(self.routing.variants, self.routing.caution).caution
        return fingerprint([repr(tier) for tier in self.tiers], self.config.data.get("cascade"), caution)


def _with_tools(table: Table, piece: Config) -> Table:
    overrides = [
        Override(glob, Risk[tool.risk.upper()] if tool.risk else None, tuple(tool.examples), tool.fixed, tool.hidden)
        for glob, tool in piece.get("tools", dict[str, ToolSection], {}).items()
    ]
    return replace(table, servers=tuple(overridden(one, overrides) for one in table.servers)) if overrides else table


def _with_names(table: Table, piece: Config) -> Table:
    """An item that the kind already has gains the names; any other is added."""
    for name, section in piece.get("inventory", dict[str, InventorySection], {}).items():
        if section.source:
            raise piece.error(f"inventory.{name}.from", "a variant calls no server: list its items")
        old = next((kind for kind in table.inventory if kind.name == name), Kind(name, (), ()))
        items = {str(item.value): item for item in old.items}
        for item in (parse_item(written, f"{piece.where}: inventory.{name}") for written in section.items):
            known = items.get(str(item.value), item)
            names = tuple(dict.fromkeys([*known.names, *item.names]))
            items[str(item.value)] = replace(known, names=names, tags={**known.tags, **item.tags})
        new = Kind(name, tuple(dict.fromkeys([*old.params, *section.params])), tuple(items.values()))
        kinds = [new if kind is old else kind for kind in table.inventory]
        table = replace(table, inventory=tuple(kinds if new in kinds else [*kinds, new]))
    return table
