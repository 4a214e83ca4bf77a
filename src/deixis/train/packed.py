"""Texts side by side in rows of equal length, so that no time goes to padding. Needs the "train" extra."""

from itertools import accumulate
from typing import Any

import torch

from deixis.models.convert import HEAD


class Packed:
    def __init__(self, sizes: list[int]) -> None:
        """`sizes` has the number of pieces in each text."""
        length, starts = max(32, -(-max(sizes) // 8) * 8), [0] * len(sizes)
        room: list[int] = []
        for text in sorted(range(len(sizes)), key=lambda text: -sizes[text]):
            row = next((row for row, left in enumerate(room) if left >= sizes[text]), len(room))
            room += [length] * (row == len(room))
            starts[text] = (row + 1) * length - room[row]
            room[row] -= sizes[text]
        self.texts = torch.repeat_interleave(torch.arange(len(sizes)), torch.tensor(sizes))  # of each piece
        shifts = torch.tensor(starts) - torch.tensor([0, *accumulate(sizes)][:-1])
        self._cells = torch.arange(len(self.texts)) + shifts[self.texts]
        self._owners = torch.full([len(room) * length], -1).index_copy(0, self._cells, self.texts).view(-1, length)
        self._apart = -1e4 * (self._owners[:, :, None] != self._owners[:, None, :])[:, None]

    def spread(self, rows: Any) -> Any:
        return torch.zeros(self._owners.numel(), rows.shape[1]).index_copy(0, self._cells, rows)

    def gather(self, cells: Any) -> Any:
        return cells.index_select(0, self._cells)

    def attend(self, *parts: Any) -> Any:
        """From the cells' queries, keys and values. The fused form learns slowly in bfloat16."""
        query, key, value = (part.view(*self._owners.shape, -1, HEAD).transpose(1, 2) for part in parts)
        shares = (query * HEAD**-0.5 @ key.transpose(2, 3) + self._apart.to(query.dtype)).softmax(-1)
        return (shares @ value).transpose(1, 2).reshape(self._owners.numel(), -1)
