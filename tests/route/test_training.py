"""The command that refits the weights, and the trimmed tokenizer."""

import json
import re
from pathlib import Path

import numpy as np
import sentencepiece

from deixis.lab.cases import load_set
from deixis.models.convert import TOKENIZER, fetch
from deixis.models.pieces import trimmed
from deixis.packs.load import FITTED
from deixis.train.__main__ import main
from deixis.train.drills import Drills
from deixis.train.targets import label_of, targets

FIT = Path(__file__).parents[2] / "sets" / "fit"
SETS = [str(FIT / name / "cases.jsonl") for name in ("smart-home", "hypervisor", "media-box", "edge-ops", "team-dev")]
TUNING = ("encoder-delta.npz", "encoder-slim.npz", "matcher.npz", "matcher-slim.npz")


def test_a_refit_has_the_features_of_the_shipped_weights(tmp_path):
    assert main(["ranker", *SETS, "--into", str(tmp_path)]) == 0
    with np.load(tmp_path / "ranker.npz") as fresh, np.load(FITTED / "ranker.npz") as shipped:
        lists = [key for key in shipped if key.endswith(".features")]
        assert lists
        assert all(list(fresh[key]) == list(shipped[key]) for key in lists)


def test_the_tuning_that_users_merge_is_under_ten_megabytes():
    assert sum((FITTED / name).stat().st_size for name in TUNING) < 10**7


def test_no_table_serves_two_of_training_fitting_and_measuring():
    """The ranker would trust the matcher too much on a table that it was trained on."""
    uses = {}
    for path in FIT.parent.glob("*/*/tools.json"):
        for server in json.loads(path.read_text("utf-8"))["servers"].values():
            tools = frozenset((one["name"], one.get("description")) for one in server["tools"])
            uses.setdefault(tools, set()).add(path.parent.parent.name if "home" not in path.parent.name else "home")
    assert {"train", "fit", "sealed"} <= set().union(*uses.values())
    assert [folders for folders in uses.values() if len(folders) > 1] == []


def test_the_matchers_drills_point_at_their_labels_even_with_values_swapped():
    cases = load_set(FIT.parent / "train" / "dev-1" / "cases.jsonl").cases
    batch = next(Drills([cases]).batches(0))
    assert {drill.reading.text for drill in batch.drills} - {case.text for case in cases}
    found = [
        (label_of(drill.args, batch.layouts[drill.meant].slots[target.row]), target)
        for drill in batch.drills
        if drill.meant is not None
        for target in targets(*batch.drafts(drill, drill.meant), batch.layouts[drill.meant], drill.args)
    ]
    assert all(target.rest[0] for label, target in found if label is None)
    reached = [target.stretches[1].any() or any(target.choices.values()) for label, target in found if label]
    assert len(reached) > 30
    assert sum(reached) > 0.8 * len(reached)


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
