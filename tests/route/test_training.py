"""The command that refits the weights, and the trimmed tokenizer."""

import re
from pathlib import Path

import numpy as np
import sentencepiece

from deixis.models.convert import TOKENIZER, fetch
from deixis.models.pieces import trimmed
from deixis.packs.load import FITTED
from deixis.train.__main__ import main

FIT = Path(__file__).parents[2] / "sets" / "fit"
SETS = [str(FIT / name / "cases.jsonl") for name in ("smart-home", "hypervisor", "media-box", "edge-ops", "team-dev")]


def test_a_refit_has_the_features_of_the_shipped_weights(tmp_path):
    assert main(["ranker", *SETS, "--into", str(tmp_path)]) == 0
    for name in ("ranker.npz", "extractor.npz"):
        with np.load(tmp_path / name) as fresh, np.load(FITTED / name) as shipped:
            lists = [key for key in shipped if key.endswith(".features")]
            assert lists
            assert all(list(fresh[key]) == list(shipped[key]) for key in lists)


def test_weights_carry_over_to_tables_left_out(capsys):
    assert main(["ranker", *SETS, "--check"]) == 0
    found = np.array(re.findall(r"tool (\d+)/(\d+)", capsys.readouterr().out), int)
    assert len(found) == len(SETS)
    assert found[:, 0].sum() > 0.75 * found[:, 1].sum()


def test_the_trimmed_tokenizer_cuts_french_and_english_alike():
    whole = fetch(TOKENIZER).read_bytes()
    small, kept = trimmed(whole)
    before, after = (sentencepiece.SentencePieceProcessor(model_proto=model) for model in (whole, small))
    assert len(kept) < 0.6 * len(before)
    for text in ("Où est passé l'œuf, à 19,5 °C ?", "Don't reboot web-01 (yet)…"):
        assert [kept[piece] for piece in after.encode(text)] == before.encode(text)
