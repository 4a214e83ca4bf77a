"""A candidate's one example nearest to the sentence: the owner's, or one that it inherits from the packs."""

import re
from collections.abc import Iterator
from dataclasses import replace

from deixis.models.atlas import load_atlas, load_bag
from deixis.models.offer import Offer
from deixis.models.redact import redact
from deixis.packs.load import capabilities
from deixis.route.bind.draft import Draft
from deixis.route.decision import Context
from deixis.route.entries import Entry
from deixis.route.router import Router
from deixis.route.signals.likeness import kinship, tool_vectors

_KIN = 0.7  # under this, no capability of the packs is the tool's
_TRIED = 60


def exemplified(offer: Offer, sentence: str, language: str, router: Router) -> Offer:
    """The offer with an example whose arguments all bind, if there is one."""
    index, candidate, bag = router.index, offer.candidate, load_bag()
    entry = index.entry_of(candidate.tool, candidate.args)
    own = [example for example in entry.tool.examples if not entry.preset and example == redact(example)]
    # With the sentence's own names, a small model that copies the example still copies the right ones.
    names = [origin.words for origin in candidate.origins.values() if origin.source == "inventory"]
    names += [name for slot in entry.slots for kind in slot.kinds for item in kind.items[:1] for name in item.names]
    texts = [text for text in (*own, *_inherited(entry, names, language)) if text.strip() and text != sentence]
    named = re.compile("|".join(map(re.escape, names)), re.IGNORECASE)  # a shared name is no likeness
    vectors = bag.encode([named.sub("", text) for text in (sentence, *texts)])
    for row in (-vectors[1:] @ vectors[0]).argsort(kind="stable")[:_TRIED]:
        draft = index.bind(Draft(entry, index.reader.read(texts[row], language), index.reader.lexicon, Context()))
        if not draft.missing:
            return replace(offer, example=texts[row], example_args=offer.shown(draft.args))
    return offer


def _inherited(entry: Entry, names: list[str], language: str) -> Iterator[str]:
    bag = load_bag()
    (kin,) = kinship([entry], [(load_atlas(bag), tool_vectors([entry], bag))])
    if kin.max() < _KIN:
        return
    values = {"n": "20", "url": "https://example.org", "path": "/srv/data"}
    values |= {"name": names[0], "room": names[0]} if names else {}
    for line in capabilities()[kin.argmax()].say.get(language, ()):
        if set(re.findall(r"\{(\w+)\}", line)) <= values.keys():
            yield re.sub(r"\{(\w+)\}", lambda field: values[field[1]], line)
