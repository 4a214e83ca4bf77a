"""Reading a table once: its entries, their vectors, and the signals over them."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from deixis.models.atlas import load_atlas, load_bag
from deixis.models.encoder import load_encoder
from deixis.models.vectors import Remembered
from deixis.packs.load import FITTED
from deixis.route.decision import LONGEST_SENTENCE
from deixis.route.entries import Entry, entries_of
from deixis.route.home.profile import recognise as recognise_home
from deixis.route.index import Index
from deixis.route.lexicon import Lexicon, shipped_lexicon
from deixis.route.match.head import Head
from deixis.route.match.matcher import Matcher
from deixis.route.names import Names
from deixis.route.profile import Profile
from deixis.route.read import Reader
from deixis.route.relief import FAMILIAR, Relief, by_server, needs_relief
from deixis.route.signals import Embedder, Matrix, Signal, unit
from deixis.route.signals.actions import Actions, Values
from deixis.route.signals.examples import Example, Examples, Lessons
from deixis.route.signals.likeness import Inheritance, Likeness, inherited_words, kinship, tool_vectors
from deixis.route.signals.words import Words
from deixis.route.tokens import Token
from deixis.table.model import Server, Table

# Each looks at a server's tool list, and gives a profile if it recognises the product.
RECOGNISERS: list[Callable[[Server, Table, Lexicon], Profile | None]] = [recognise_home]


def build_index(table: Table, tuned: bool = True, slim: bool = True) -> Index:
    """Tools are read once, so by the whole encoder. Sentences may be read by the `slim` one."""
    if table.tools:
        load_encoder(tuned).read_ahead(weights=False)
    lexicon = shipped_lexicon()
    reader = Reader(lexicon, Names(table.inventory, lexicon))
    profiles = {
        server.name: profile
        for server in table.servers
        for recognise in RECOGNISERS
        if (profile := recognise(server, table, lexicon))
    }
    found = [
        entry
        for server in table.servers
        for entry in entries_of(
            server, table.inventory, lexicon, profiles[server.name].facets if server.name in profiles else None
        )
    ]
    if not found:
        return Index(reader, [], np.zeros((0, 0), np.float32), [], [], lambda examples: [])
    bag, encoder = load_bag(), load_encoder(tuned)
    rough, fine = tool_vectors(found, bag), tool_vectors(found, Remembered(encoder))
    vectors, own = unit(fine.sum(axis=0)), load_encoder()  # the matcher can only read the encoder that it learnt with
    tools = vectors if tuned else unit(tool_vectors(found, Remembered(own)).sum(axis=0))
    familiarity = by_server(found, (tools @ _slim_tools().T).max(axis=1))
    either, slim = slim and tuned, slim and float(familiarity.mean()) >= FAMILIAR
    listener, own_listener = load_encoder(tuned, slim), load_encoder(slim=slim)
    listener.read_ahead()
    kin = kinship(found, [(load_atlas(bag), rough), (load_atlas(encoder), fine), (load_atlas(encoder), fine)])
    inherited = inherited_words(kin, load_atlas(encoder))
    matcher = Matcher(_head(slim), own_listener, Remembered(own), found, tools, lexicon)
    relief = None
    if either and any(needs_relief(one, slim) for one in familiarity.tolist()):
        other = load_encoder(slim=not slim)  # its weights are read when a sentence first needs them
        relief = Relief({listener.fingerprint: other}, matcher.using(_head(not slim), other), familiarity)
    signals: list[Signal] = [
        Words(found, inherited, lexicon),
        Actions(found, lexicon),
        Values(found, lexicon),
        Likeness("bag", False, bag, rough),
        Inheritance("bag_pack", False, bag, load_atlas(bag), kin),
        Likeness("encoder", True, listener, fine),
        Inheritance("pack", True, listener, load_atlas(encoder), kin),
    ]
    examples = [
        (tool.id, reader.read(text[:LONGEST_SENTENCE]))
        for tool in table.tools.values()
        for text in tool.examples
        if text.strip()
    ]
    for one in (listener, own_listener):
        one.ready()
    return Index(
        reader,
        found,
        vectors,
        inherited,
        signals,
        _teacher(found, lexicon, bag, listener),
        examples,
        profiles,
        matcher,
        slim,
        relief,
        frozenset(entry.tool.server for entry, near in zip(found, familiarity, strict=True) if near < FAMILIAR),
    )


@cache
def _slim_tools() -> Matrix:
    with np.load(FITTED / "matcher-slim.npz") as data:
        return unit(data["tools"].astype(np.float32))


@cache
def _head(slim: bool) -> Head:
    with np.load(FITTED / ("matcher-slim.npz" if slim else "matcher.npz")) as data:
        return Head({name: data[name].astype(np.float32) for name in data if name != "tools"})


def _teacher(
    found: list[Entry], lexicon: Lexicon, bag: Embedder, encoder: Embedder
) -> Callable[[Sequence[Example]], list[Signal]]:
    @cache
    def declared() -> dict[str, list[Token]]:
        return {entry.tool.id: lexicon.analyse(entry.texts[1]) for entry in reversed(found)}

    @cache
    def rough(text: str) -> Matrix:
        return bag.encode([text])

    def teach(examples: Sequence[Example]) -> list[Signal]:
        lessons = Lessons(found, examples, declared())
        return [
            Examples("bag_examples", False, bag, lessons, np.concatenate([rough(text) for text in lessons.texts])),
            Examples("examples", True, encoder, lessons, Remembered(encoder).encode(lessons.texts)),
        ]

    return teach
