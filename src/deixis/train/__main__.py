"""python -m deixis.train: rebuild the shipped weights. docs/training.md gives the order of the steps."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from deixis.errors import DeixisError
from deixis.lab.cases import Case, load_set, table_beside
from deixis.lab.measure import encoding_once
from deixis.models.encoder import DELTA, load_encoder
from deixis.packs.load import FITTED
from deixis.table.model import Table
from deixis.train.marked import read_moods


def write_atlases(folder: Path) -> None:
    from deixis.models.atlas import file_name, load_bag, write_atlas

    for stale in folder.glob("atlas-*.npz"):
        stale.unlink()
    for embedder in (load_bag(), load_encoder()):
        write_atlas(embedder, folder / file_name(embedder))


def read_sets(paths: Sequence[Path], spare_table: Path | None) -> dict[str, list[Case]]:
    """The cases by folder. Folders that hold the same table share one."""
    tables: dict[str, Table] = {}
    sets: dict[str, list[Case]] = {}
    for path in paths:
        table = table_beside(path) or (table_beside(spare_table / path.name) if spare_table else None)
        if table is None:
            print(f"{path}: no tools.json beside it, left out (see --table)", file=sys.stderr)
            continue
        sets.setdefault(str(path.parent), []).extend(load_set(path, tables.setdefault(table.fingerprint, table)).cases)
    if not sets:
        raise DeixisError("no set to fit on")
    return sets


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m deixis.train", description=__doc__)
    steps = parser.add_subparsers(dest="step", required=True)
    steps.add_parser("encoder", help="tune the encoder on the packs").add_argument("--steps", type=int, default=1100)
    matcher = steps.add_parser("matcher", help="train the matcher, and tune the encoder further, on labelled sets")
    matcher.add_argument("sets", nargs="+", type=Path)
    matcher.add_argument("--steps", type=int, default=3300)
    matcher.add_argument("--resume", action="store_true", help="go on from the present matcher")
    slim = steps.add_parser("slim", help="prune the tuned encoder, and teach what is left to read sentences as it does")
    slim.add_argument("sets", nargs="+", type=Path)
    slim.add_argument("--steps", type=int, default=1900)
    taught = steps.add_parser("slim-matcher", help="train the slim encoder further, with a matcher of its own")
    taught.add_argument("sets", nargs="+", type=Path, help="on the kinds of table that it will read sentences for")
    taught.add_argument("--rehearse", nargs="*", type=Path, default=[], help="sets on other subjects")
    taught.add_argument("--steps", type=int, default=2400)
    for step in (matcher, slim, taught):
        step.add_argument("--jobs", type=int, default=2, help="how many cores to use")
        step.add_argument("--into", type=Path, default=FITTED)
    bag = steps.add_parser("bag", help="train the cheap encoder on the packs, and on labelled sets")
    bag.add_argument("sets", nargs="*", type=Path)
    bag.add_argument("--steps", type=int, default=2200)
    moods = steps.add_parser("moods", help="train the network that tells an order from what looks like one")
    moods.add_argument("sets", nargs="+", type=Path, help="labelled sets, and .txt files of sentences by mood")
    moods.add_argument("--steps", type=int, default=8000)
    moods.add_argument("--into", type=Path, default=FITTED)
    steps.add_parser("atlas", help="encode the packs with both")
    ranker = steps.add_parser("ranker", help="fit the ranker and its calibration")
    ranker.add_argument("sets", nargs="+", type=Path)
    ranker.add_argument("--table", type=Path, help="a folder with the table of the sets that have none")
    ranker.add_argument("--check", action="store_true", help="write nothing: score each set with its table left out")
    ranker.add_argument("--stock-encoder", action="store_true", help="with --check: without our tuning")
    ranker.add_argument("--into", type=Path, default=FITTED)
    options = parser.parse_args(argv)
    try:
        if options.step in ("encoder", "matcher", "slim", "slim-matcher", "bag", "moods"):
            _train(options)
        elif options.step == "atlas":
            write_atlases(FITTED)
        else:
            from deixis.train.refit import Refit

            if options.stock_encoder and not options.check:
                raise DeixisError("--stock-encoder goes with --check")
            tunings = {True, not options.stock_encoder}
            with encoding_once(load_encoder(tuned, slim) for tuned in tunings for slim in (False, True)):
                refit = Refit(read_sets(options.sets, options.table), tuned=not options.stock_encoder)
                if options.check:
                    print(*refit.check(), sep="\n")
                else:
                    refit.write(options.into)
    except DeixisError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


def _train(options: argparse.Namespace) -> None:
    try:
        from deixis.train import drills, encoders, matcher, moods, slim, slim_matcher
    except ImportError as error:
        raise DeixisError("training needs PyTorch: pip install '.[train]'") from error
    if options.step == "encoder":
        encoders.train_encoder(DELTA, options.steps)
    elif options.step == "matcher":
        sets = list(read_sets(options.sets, None).values())
        matcher.train_matcher(sets, options.into, options.steps, options.jobs, options.resume)
    elif options.step == "slim":
        sets = list(read_sets(options.sets, None).values())
        slim.train_slim(sets, options.into / "encoder-slim.npz", options.steps, options.jobs)
    elif options.step == "slim-matcher":
        sets, others = list(read_sets(options.sets, None).values()), sorted({*options.rehearse} - {*options.sets})
        rehearsed = list(read_sets(others, None).values()) if others else []
        slim_matcher.train_slim_matcher(sets, rehearsed, options.into, options.steps, options.jobs)
    elif options.step == "moods":
        files = [path for path in options.sets if path.suffix == ".txt"]
        if not files:
            raise DeixisError("name at least one .txt file of sentences by mood, as in sets/train/moods")
        others = [path for path in options.sets if path not in files]
        sets = list(read_sets(others, None).values()) if others else []
        moods.train_moods(
            [said for path in files for said in read_moods(path)], sets, options.into / "moods.npz", options.steps
        )
    else:
        labelled = drills.Drills(list(read_sets(options.sets, None).values())) if options.sets else None
        encoders.train_bag(FITTED / "bag.npz", options.steps, labelled)


if __name__ == "__main__":
    sys.exit(main())
