"""The slowest decisions: the longest sentences allowed, made of one repeated piece, on the simulated home."""

import sys
import time

from deixis import Assistant
from deixis.builtin.demo import demo_config
from deixis.route.decision import LONGEST_SENTENCE

PIECES = ["9", "a-", "'a ", '"', "/a", "a@", "1,", "\ufdfa", "one ", "not ", "turn ", "stop it and ", "web-01, "]
TARGET = 3.0  # seconds


def main():
    with Assistant.from_config(demo_config()) as assistant:
        router = assistant.router()
    router.decide("turn on the kitchen light")

    def seconds(piece):
        began = time.process_time()
        router.decide((piece * LONGEST_SENTENCE)[:LONGEST_SENTENCE])
        return time.process_time() - began

    worst, piece = max((seconds(piece), piece) for piece in PIECES)
    print(f"slowest of {len(PIECES)} repetitive sentences ({piece!a}): {worst:.2f} s   target: under {TARGET:g} s")
    return int(worst >= TARGET)


if __name__ == "__main__":
    sys.exit(main())
