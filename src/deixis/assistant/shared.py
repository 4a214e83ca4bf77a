"""What conversations share: the catalog, the router, the door and the store."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Self

from deixis.act.door import Door
from deixis.act.store import Store
from deixis.assistant.conversation import Conversation
from deixis.config import Config, load_config
from deixis.errors import DeixisError
from deixis.parts import Part
from deixis.route.router import Router
from deixis.sentence import checked
from deixis.setup import Routing, read_parts, read_routing, read_speaker, read_tooling
from deixis.table.catalog import Catalog, FixedCatalog, LiveCatalog
from deixis.table.files import with_examples
from deixis.table.model import Call, Table
from deixis.table.source import Result, Source

Examples = tuple[tuple[str, str], ...]  # (tool, sentence)


class Assistant:
    """Safe to share between threads; no lock is held while a tool runs."""

    def __init__(
        self,
        sources: Iterable[Source] = (),
        *,
        catalog: Catalog | None = None,
        routing: Routing | None = None,
        parts: Sequence[Part] = (),
        store: Store | None = None,
        language: str = "en",
        area: str | None = None,
        warnings: Sequence[str] = (),
        clock: Callable[[], float] = time.time,
    ) -> None:
        """An assistant on these toolboxes alone. It reads no config."""
        self.catalog = catalog or LiveCatalog(sources)
        self.routing = routing or Routing()
        self.parts = tuple(parts)
        self.store = store or Store.default()
        self.language, self.area, self.warnings, self.clock = language, area, tuple(warnings), clock
        self.door = Door(self.catalog, self.store, clock)
        self._building = threading.Lock()
        self._built: tuple[Table, Examples, Router] | None = None

    @classmethod
    def from_config(
        cls,
        config: Config | Path | str | None = None,
        *,
        mcp_files: Iterable[Path | str] = (),
        functions: Iterable[Path | str] = (),
        sources: Iterable[Source] = (),
        variants: Sequence[str] = (),
        caution: float | None = None,
    ) -> Self:
        """The assistant that the command line uses: the owner's config, the built-ins, and whatever is added here."""
        config = config if isinstance(config, Config) else load_config(config)
        routing, parts = read_routing(config, variants, caution), read_parts(config)
        tooling = read_tooling(config, mcp_files, functions, [*sources, *(s for part in parts for s in part.sources)])
        language, area = read_speaker(config)
        catalog = LiveCatalog(tooling.sources, tooling.overrides)
        return cls(
            catalog=catalog, routing=routing, parts=parts, language=language, area=area, warnings=tooling.warnings
        )

    @classmethod
    def from_table(
        cls,
        table: Table,
        run: Callable[[Call], Result] | None = None,
        *,
        routing: Routing | None = None,
        parts: Sequence[Part] = (),
        language: str = "en",
    ) -> Self:
        """An assistant on a bare table, which stores nothing on disk.

        `run` takes the place of execution. Without it, cleared calls come back as Outcome.DELEGATED.
        """
        return cls(catalog=FixedCatalog(table, run), routing=routing, parts=parts, store=Store(), language=language)

    @property
    def delegates(self) -> bool:
        return isinstance(self.catalog, FixedCatalog) and self.catalog.run is None

    def conversation(
        self, *, language: str | None = None, area: str | None = None, learns: bool = True
    ) -> Conversation:
        """A new conversation. Without `learns`, its choices and corrections are not stored as examples."""
        return Conversation(self, language or self.language, area or self.area, learns)

    def router(self, wake: bool = False) -> Router:
        """The router of the current table and examples. It is rebuilt only when they change."""
        table = self.catalog.table(wake)
        examples = tuple((one.tool, one.sentence) for one in self.store.examples() if one.tool in table.tools)
        with self._building:
            if self._built and self._built[0] is table:
                _, known, router = self._built
                if known == examples:
                    return router
                if known == examples[:-1]:
                    self._built = (table, examples, router.learn(*examples[-1]))
                    return self._built[2]
            by_tool: dict[str, list[str]] = {}
            for tool, sentence in examples:
                by_tool.setdefault(tool, []).append(sentence)
            self._built = (table, examples, self.routing.build(with_examples(table, by_tool) if by_tool else table))
            return self._built[2]

    def teach(self, tool: str, sentence: str) -> None:
        """Store that this sentence means this tool. It holds from the next sentence on, in every process."""
        if tool not in self.catalog.table().tools and tool not in self.catalog.table(wake=True).tools:
            raise DeixisError(f"there is no tool {tool}; `deixis tools` lists them")
        self.store.add_example(tool, checked(sentence))

    def close(self) -> None:
        self.catalog.close()
        for part in self.parts:
            if part.close:
                part.close()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
