"""Keeping NumPy to one thread while a table is indexed or a sentence decided.

Its products are too small to gain from more, and its idle threads spin on the core that the encoder needs.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock, _limit = threading.Lock(), ExitStack()
_deciding = 0


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_thread() -> Iterator[None]:
    """The setting is the whole process's, so the last decision to end gives it back."""
    global _deciding
    with _lock:
        if not _deciding:
            _limit.enter_context(_libraries().limit(limits=1))
        _deciding += 1
    try:
        yield
    finally:
        with _lock:
            _deciding -= 1
            if not _deciding:
                _limit.close()
