"""What a tier that is asleep, or hangs, costs a sentence. The servers are sockets of this script's own."""

import socket
import time
from contextlib import closing

from deixis.models.cascade import Cascade
from deixis.models.chat import Message, Prompt, Tier

PROMPT = Prompt((Message("user", "ping"),), 8)
DEADLINE = 1.0  # seconds


def cost_ms(listener):
    """Of a first sentence, and of the next."""
    tiers = [Tier(name="down", api="ollama", url=f"http://127.0.0.1:{listener.getsockname()[1]}", model="any")]
    with closing(Cascade(tiers, DEADLINE)) as cascade:
        for _ in range(2):
            began = time.perf_counter()
            assert cascade.ask(tiers, PROMPT, lambda completion, tier: completion).value is None
            yield 1000 * (time.perf_counter() - began)


def report(what, listener, target):
    first, second = cost_ms(listener)
    print(f"{what:34} {first:6.1f} ms, then {second:4.2f} ms   target: {target}")


if __name__ == "__main__":
    with socket.socket() as stopped:
        stopped.bind(("127.0.0.1", 0))
        report("a server that is stopped", stopped, "under 200, once")
    # With its queue full, a listener drops packets as a sleeping host does.
    with socket.create_server(("127.0.0.1", 0), backlog=0) as full, socket.create_connection(full.getsockname()):
        report("a host that is asleep", full, "under 200, once")
    with socket.create_server(("127.0.0.1", 0)) as hung:
        report("a server that hangs", hung, f"the deadline ({1000 * DEADLINE:.0f}), once")
