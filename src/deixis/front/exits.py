"""The command line's exit codes."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0  # done, started, answered, or shown by a dry run
    FAILED = 1  # the call failed, or its server is unreachable
    ERROR = 2  # bad usage, config or input
    QUESTION = 3  # a question was left without an answer; nothing ran
    UNCONFIRMED = 4  # a confirmation was needed and not given; nothing ran
    ABSTAINED = 5  # no tool fits, or the sentence is no order; nothing ran
    UNKNOWN = 6  # timed out or cut off: it may have taken effect
    INTERRUPTED = 130
