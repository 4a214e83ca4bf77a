"""Typed Python functions as tools."""

import inspect
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, TypeVar, get_args, get_type_hints, overload

from deixis.errors import DeixisError
from deixis.table.model import Item, Json, Kind, Risk, Server, Tool
from deixis.table.source import Job, Result, Status

Function = TypeVar("Function", bound=Callable[..., Any])
Lister = TypeVar("Lister", bound=Callable[[], Iterable[str | Item]])

NAMES_STAY_FRESH = 5.0  # seconds


@dataclass(frozen=True)
class Names:
    """Marks a parameter that takes a real thing: `Annotated[str, Names("vm")]`."""

    kind: str


class Toolbox:
    """A named set of functions. The signature gives a tool's schema, and the docstring its description."""

    def __init__(self, name: str, description: str = "") -> None:
        if not name or "." in name:
            raise DeixisError(f"a toolbox needs a name without a dot, not {name!r}")
        self.name = name
        self.description = description
        self._functions: dict[str, _Function] = {}
        self._listers: dict[str, Callable[[], Iterable[str | Item]]] = {}
        self._listed: dict[str, tuple[float, tuple[Item, ...]]] = {}
        self._lock = threading.Lock()

    @overload
    def tool(self, function: Function, /) -> Function: ...
    @overload
    def tool(
        self, /, *, name: str | None = None, risk: Risk | None = None, examples: Iterable[str] = ()
    ) -> Callable[[Function], Function]: ...
    def tool(
        self,
        function: Any = None,
        /,
        *,
        name: str | None = None,
        risk: Risk | None = None,
        examples: Iterable[str] = (),
    ) -> Any:
        """Declare a function as a tool. Without `risk`, it is inferred from the name and the description."""
        sentences = (examples,) if isinstance(examples, str) else tuple(examples)

        def declare(function: Function) -> Function:
            declared = _Function(self.name, name or function.__name__, function, risk, sentences)
            if declared.name in self._functions:
                raise DeixisError(f"{self.name}.{declared.name} is declared twice")
            self._functions[declared.name] = declared
            return function

        return declare(function) if function else declare

    def names(self, kind: str) -> Callable[[Lister], Lister]:
        """Declare the function that lists the things of one kind."""

        def declare(function: Lister) -> Lister:
            self._listers[kind] = function
            return function

        return declare

    def describe(self) -> Server:
        return Server(self.name, self.description, tuple(function.tool for function in self._functions.values()))

    def inventory(self, fresh: bool = False) -> tuple[Kind, ...]:
        return tuple(Kind(kind, self._takers(kind), self._items(kind, fresh)) for kind in self._listers)

    def call(self, tool: str, args: Json, job: Job) -> Result:
        try:
            value = self._functions[tool](args, job)
        except DeixisError as error:
            return Result(Status.FAILED, str(error))
        except (Exception, SystemExit) as error:
            return Result(Status.FAILED, f"{type(error).__name__}: {error}")
        finally:
            with self._lock:  # the call may have created or removed something
                self._listed = {kind: (-NAMES_STAY_FRESH, items) for kind, (_, items) in self._listed.items()}
        return _as_result(value)

    def close(self) -> None:
        """A toolbox holds nothing open."""

    def _takers(self, kind: str) -> tuple[str, ...]:
        return tuple(
            f"{self.name}.{function.name}.{parameter}"
            for function in self._functions.values()
            for parameter, hint in function.hints.items()
            if Names(kind) in _marks(hint)
        )

    def _items(self, kind: str, fresh: bool) -> tuple[Item, ...]:
        """The current list. One that fails keeps its last names, unless the caller needs them fresh."""
        when, items = self._listed.get(kind, (-NAMES_STAY_FRESH, ()))
        if fresh or time.monotonic() - when >= NAMES_STAY_FRESH:
            try:
                items = tuple(one if isinstance(one, Item) else Item(one, (str(one),)) for one in self._listers[kind]())
            except Exception as error:
                if fresh:
                    raise DeixisError(f"{self.name} could not list its {kind} names: {error}") from error
            with self._lock:
                self._listed[kind] = (time.monotonic(), items)
        return items


@dataclass(frozen=True)
class _Function:
    server: str
    name: str
    function: Callable[..., Any]
    risk: Risk | None
    examples: tuple[str, ...]

    @cached_property
    def hints(self) -> dict[str, Any]:
        try:
            hints = get_type_hints(self.function, include_extras=True)
        except NameError as error:
            raise DeixisError(f"{self.server}.{self.name}: cannot read its signature: {error}") from error
        named = inspect.signature(self.function).parameters.values()
        return {p.name: hints.get(p.name, str) for p in named if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}

    @cached_property
    def model(self) -> Any:
        """The parameters as a pydantic model. Aliases let a parameter be called `json`, `copy` or `schema`."""
        from pydantic import Field, create_model

        parameters = inspect.signature(self.function).parameters
        fields: Json = {}
        for name, hint in self.hints.items():
            if hint is not Job:
                default = parameters[name].default
                aliased: Any = Annotated[hint, Field(alias=name)]
                fields[f"p_{name}"] = aliased if default is inspect.Parameter.empty else (aliased, default)
        return create_model(self.name, **fields)

    @cached_property
    def tool(self) -> Tool:
        from pydantic import PydanticUserError

        try:
            schema = self.model.model_json_schema()
        except PydanticUserError as error:
            raise DeixisError(f"{self.server}.{self.name}: a parameter's type has no JSON form") from error
        for part in (schema, *schema["properties"].values()):
            part.pop("title", None)
        description = inspect.getdoc(self.function) or ""
        return Tool(self.server, self.name, description, schema, risk=self.risk, examples=self.examples)

    def __call__(self, args: Json, job: Job) -> Any:
        parsed = self.model.model_validate(args)
        values = {name: job if hint is Job else getattr(parsed, f"p_{name}") for name, hint in self.hints.items()}
        value = self.function(**values)
        if inspect.iscoroutine(value):
            import asyncio

            return asyncio.run(value)
        return value


def _marks(hint: Any) -> Iterator[Names]:
    """Every `Names` in a type, through unions and lists."""
    for part in get_args(hint):
        if isinstance(part, Names):
            yield part
        else:
            yield from _marks(part)


def _as_result(value: Any) -> Result:
    if isinstance(value, Result):
        return value
    if value is None or isinstance(value, str):
        return Result(Status.DONE, value or "")
    from pydantic_core import to_jsonable_python

    try:
        return Result(Status.DONE, data=to_jsonable_python(value, fallback=str))
    except ValueError:  # the call ran, even if its value has no JSON form
        return Result(Status.DONE, str(value))
