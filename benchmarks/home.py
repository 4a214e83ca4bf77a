"""The processor time that a sentence takes in a large home."""

import statistics
import time
from dataclasses import replace
from pathlib import Path

from deixis.assembly import build_router
from deixis.builtin.home.prompt import Entity, kinds_of
from deixis.table.files import load_table

TARGET = 50  # ms
ROOMS = ["Kitchen", "Office", "Garage", "Attic", *(f"Bedroom {number}" for number in range(1, 22))]
DEVICES = {"light": 8, "sensor": 6, "switch": 2, "cover": 2, "media_player": 1, "climate": 1}
SENTENCES = [
    "turn off the kitchen",
    "il fait trop sombre dans le bureau",
    "set bedroom 3 to 21 degrees",
    "turn off all the lights except the garage",
    "which lights are on?",
    "what is the capital of Peru",
]

entities = [
    Entity((f"{room} {domain} {letter}",), domain, (room,))
    for room in ROOMS
    for domain, count in DEVICES.items()
    for letter in "bcdefghj"[:count]
]
table = load_table(Path(__file__).parents[1] / "sets/fit/home-townhouse/tools.json", None, None)
router = build_router(replace(table, inventory=kinds_of(entities, "home")))
times = []
for sentence in SENTENCES * 4:
    began = time.process_time()
    router.decide(sentence)
    times.append(1000 * (time.process_time() - began))
warm = times[len(SENTENCES) :]
print(f"home of {len(entities)} entities: median {statistics.median(warm):.0f} ms a sentence (target {TARGET} ms)")
print(f"slowest {max(warm):.0f} ms")
