"""The slim encoder beside the whole one, and the matcher on several tools at once."""

import shutil

import numpy as np
import pytest
from route.kit import server, short, text, tool
from route.tables import HOUSE, RACK

from deixis.assembly import build_router
from deixis.errors import DeixisError
from deixis.models.encoder import Encoder, load_encoder
from deixis.paths import cache_dir
from deixis.route.decision import Context
from deixis.table.model import Table

SENTENCES = [
    "open the garden gate for the plumber",
    "combien de place reste-t-il sur le disque",
    "who wrote to me this morning",
    "baisse un peu le chauffage du grenier",
    "rename the branch to spring-cleaning",
    "quel temps fera-t-il samedi",
]


def test_the_slim_encoder_gives_nearly_the_whole_ones_vectors():
    cosines = load_encoder(slim=True).encode(SENTENCES) @ load_encoder().encode(SENTENCES).T
    assert cosines.diagonal().min() > 0.7
    assert cosines.diagonal().max() < 0.999
    assert cosines[~np.eye(len(SENTENCES), dtype=bool)].max() < 0.6


def test_the_slim_encoder_reads_for_homes_and_homelabs_alone(house, rack, office):
    assert [one.index.slim for one in (house, rack, office)] == [True, True, False]


@pytest.fixture
def readers(monkeypatch):
    """The encoders that were asked for a sentence's states."""
    asked = []
    for name, encoder in (("slim", load_encoder(slim=True)), ("whole", load_encoder())):
        own = encoder.states
        monkeypatch.setattr(encoder, "states", lambda text, name=name, own=own: asked.append(name) or own(text))
    return asked


LIBRARY = [
    tool(f"{verb}_{thing}", f"{verb.title()} a {thing} in the law library.", title=text("Its title"))
    for thing in ("ruling", "statute", "treatise", "citation", "footnote", "docket")
    for verb in ("find", "annotate", "summarise", "translate", "cite")
]


@pytest.mark.parametrize(("shelves", "usual"), [(2, True), (30, False)])
def test_on_a_mixed_table_each_sentence_goes_to_the_encoder_that_suits_it(readers, shelves, usual):
    servers = (*RACK.servers, *HOUSE.servers, server("law", "A law library", *LIBRARY[:shelves]))
    router = build_router(Table(servers, (*RACK.inventory, *HOUSE.inventory)))
    assert router.index.slim is usual
    for sentence, name, reader in [
        ("on app-01, run the command df please", "run_command", "slim"),
        ("find the ruling titled Smith against the Crown", "find_ruling", "whole"),
    ]:
        readers.clear()
        assert short(router.decide(sentence).ranking[0]).tool == name
        assert set(readers) == {reader}


def test_a_damaged_encoder_names_its_folder_when_it_is_needed(tmp_path):
    folder = shutil.copytree(cache_dir() / "encoders" / load_encoder(slim=True).fingerprint, tmp_path / "copy")
    (folder / "model.bin").write_bytes(b"")
    encoder = Encoder(folder)
    with pytest.raises(DeixisError, match="copy is damaged"):
        encoder.encode(SENTENCES)


def test_tools_compared_together_are_judged_as_they_are_alone(office):
    index, sentence = office.index, "move notes.txt to /tmp/old and tell me"
    together, alone = index.reader.read(sentence), index.reader.read(sentence)
    index.compare(index.entries, together, Context())
    for column in range(len(index.entries)):
        one, other = (index.evidence(column, reading, Context()) for reading in (together, alone))
        assert one.draft.args == other.draft.args
        assert one.features == pytest.approx(other.features, abs=1e-3)
