"""Gradient descent, on one core or several. Needs the "train" extra."""

import multiprocessing
import sys
import time
from collections.abc import Callable
from typing import Any

import torch

from deixis.errors import DeixisError


def descend(loss_at: Callable[[int], Any], optimizer: Any, steps: int, clip: float = 0.0) -> None:
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda at: min((at + 1) / 30, 1.02 - at / steps))
    began, recent = time.monotonic(), 0.0
    for step in range(1, steps + 1):
        loss = loss_at(step)
        optimizer.zero_grad()
        loss.backward()
        if clip:
            torch.nn.utils.clip_grad_norm_([one for group in optimizer.param_groups for one in group["params"]], clip)
        optimizer.step()
        schedule.step()
        recent += float(loss.detach())
        if step % 50 == 0:
            print(f"step {step}/{steps}  loss {recent / 50:.3f}  {time.monotonic() - began:.0f} s", file=sys.stderr)
            recent = 0.0


def together(job: Callable[[int], None], jobs: int) -> None:
    """Each job gets a number and a core. They write to the weights in shared memory without waiting for each other."""
    fork = multiprocessing.get_context("fork")
    others = [fork.Process(target=job, args=(number,), daemon=True) for number in range(1, jobs)]
    for other in others:
        other.start()
    job(0)
    for other in others:
        other.join()
        if other.exitcode:
            raise DeixisError("a training job failed, so nothing was written")
