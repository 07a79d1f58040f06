"""Cutting a matrix into panes, each large enough to fill a GPU and no larger."""

import math
from collections.abc import Iterator

import torch

from kernelsweep.common.blocks import row_blocks

Pane = tuple[slice, slice]  # Rows and columns.

_MOST_ROWS = 1 << 20  # A launch has at most 65,535 blocks down.


def most_values(device: torch.device) -> int:
    """Over all the panes that are held at once. A CPU is quickest within its caches."""
    return 1 << 27 if device.type == "cuda" else 1 << 20


def bands(rows: int, columns: int, device: torch.device) -> list[slice]:
    """Of whole rows, with room to sort them."""
    return row_blocks(rows, min(max(most_values(device) // 4 // columns, 1), _MOST_ROWS))


def upper_panes(rows: range, columns: int, height: int, width: int) -> Iterator[Pane]:
    """Over these rows of the upper triangle. The first pane of a band holds its diagonal."""
    for top in rows[::height]:
        for left in range(top, columns, max(width, height)):
            right = min(left + max(width, height), columns)
            yield slice(top, min(top + height, rows.stop)), slice(left, right)


def fitting_panes(rows: range, columns: int, held: int, device: torch.device) -> Iterator[Pane]:
    """Of which so many can be `held` at once. Low ones waste little beneath the diagonal."""
    values = max(most_values(device) // held, 1 << 14)
    height = min(max(columns // 2048 * 128, 256), 2048, math.isqrt(values))
    return upper_panes(rows, columns, height, values // height)


def shard_rows(rows: int, shard: int, shards: int) -> range:
    """The shards' rows hold equal parts of the triangle."""
    top, bottom = (round(rows * (1 - math.sqrt(1 - k / shards))) for k in (shard, shard + 1))
    return range(top, bottom)
