"""The notes: accuracy on the held-out set, then speed on a generated vault. `--notes N` sets its size."""

import argparse
import json
import os
import random
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil

from deixis.models.encoder import load_encoder
from deixis.notes.library import Notes
from deixis.notes.quote import LONGEST_QUOTE
from deixis.route.text import fold

SETS = Path(__file__).parent.parent / "sets" / "notes"
HELD_OUT = SETS / "heldout"


def questions(folder):
    return [json.loads(line) for line in (folder / "questions.jsonl").read_text("utf-8").splitlines()]


def accuracy():
    marks = {"done": [], "held": [], "wrong": []}
    with closing(Notes([HELD_OUT / "vault"])) as notes:
        for case in questions(HELD_OUT):
            quoted = notes.ask(case["text"]).quoted
            text = "\n".join(excerpt.text for excerpt in quoted)
            cited = any(excerpt.file == case["file"] for excerpt in quoted)
            right = cited and len(text) <= LONGEST_QUOTE and any(fold(part) in fold(text) for part in case["contains"])
            marks["done" if case["file"] else "held"].append(right if case["file"] else not quoted)
            marks["wrong"].append(bool(quoted) and not right)
    for name, target in (("done", "at least 65%"), ("held", "at least 75%"), ("wrong", "at most 15%")):
        print(f"notes, {name}: {statistics.mean(marks[name]):.0%}, {sum(marks[name])}/{len(marks[name])} ({target})")


def generate(vault, count):
    """The development notes over and over, each copy with a third of its words changed."""
    chance = random.Random(0)
    texts = [file.read_text("utf-8") for file in sorted(SETS.glob("*/vault/**/*.md")) if HELD_OUT not in file.parents]
    vocabulary = sorted({word for text in texts for word in text.split() if word.isalpha()})
    for number in range(count):
        pieces = texts[number % len(texts)].split(" ")
        varied = [chance.choice(vocabulary) if one.isalpha() and chance.random() < 1 / 3 else one for one in pieces]
        file = vault / f"folder {number % 50}" / f"note {number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(" ".join(varied), "utf-8")


def timed(function, *args):
    began = time.perf_counter()
    return function(*args), time.perf_counter() - began


def speed(vault, count):
    generate(vault, count)
    steps = []
    with closing(Notes([vault])) as notes:
        census, seconds = timed(notes.refresh, lambda done, total: steps.append(done))
    print(f"first indexing: {seconds:.0f} s for {census.notes} notes, {census.passages} passages")
    print(f"progress reports meanwhile: {len(steps)} (some)")
    with closing(Notes([vault])) as notes:
        print(f"opening the index again: {timed(notes.refresh)[1] * 1000:.0f} ms")
        times = sorted(timed(notes.ask, case["text"])[1] * 1000 for case in questions(SETS / "harbour"))
        median, p95 = statistics.median(times), times[len(times) * 95 // 100]
        print(f"answer: median {median:.0f} ms, p95 {p95:.0f} ms (under 150 ms)")
        with (vault / "folder 0" / "note 0.md").open("a", encoding="utf-8") as file:
            file.write("\n# Zeppelin\nThe zeppelin hangar opens with code 4417.\n")
        answer, seconds = timed(notes.ask, "What code opens the zeppelin hangar?")
        assert "4417" in answer.worded()
        print(f"an edited note, picked up and quoted: {seconds * 1000:.0f} ms (under 1000 ms)")
        print(f"memory: {psutil.Process().memory_info().rss / 2**20:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=5000)
    count = parser.parse_args().notes
    load_encoder(tuned=False)  # from the usual cache; the indexes go to a throwaway one
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DEIXIS_HOME"] = scratch
        accuracy()
        speed(Path(scratch, "vault"), count)


if __name__ == "__main__":
    main()
