"""Order statistics of distances, found without sorting them."""

import numpy as np
from numpy.typing import NDArray

from kernelsweep.backends.cpu.loops.lanes import WIDTH, at_most, below, count_ones, load
from kernelsweep.backends.cpu.loops.padding import first_lanes_above, lanes_between
from kernelsweep.common.arrays import Floats, Indices
from kernelsweep.common.jit import inline, loop


@loop
def count_tile(
    distances: Floats,
    tile: tuple[int, int, int, int],
    low: float,
    high: float,
    counts: NDArray[np.int64],
    inside: Floats,
) -> int:
    """Count a tile's entries above the diagonal that are < low, ≤ low and ≤ high.

    Copies those strictly between to `inside` and returns how many they are. Entries equal to an
    end are only counted, so ties take no memory.
    """
    top, bottom, left, right = tile
    kept = under_low = up_to_low = up_to_high = 0
    for i in range(bottom - top):
        for at in range(first_lanes_above(top + i - left), right - left, WIDTH):
            values = load(distances, (i, at))
            wanted = lanes_between(top + i + 1 - left - at, right - left - at)
            too_low = at_most(values, low) & wanted
            under_low += count_ones(below(values, low) & wanted)
            up_to_low += count_ones(too_low)
            up_to_high += count_ones(at_most(values, high) & wanted)
            between = below(values, high) & wanted & ~too_low
            while between:
                inside[kept] = distances[i, at + count_ones((between & -between) - 1)]
                kept += 1
                between &= between - 1
    counts[0] += under_low
    counts[1] += up_to_low
    counts[2] += up_to_high
    return kept


@loop
def count_values(values: Floats, low: float, high: float, counts: NDArray[np.int64]) -> Floats:
    """As `count_tile`, for any values. Returns those that lie between."""
    under_low = up_to_low = up_to_high = under_high = 0
    for j in range(len(values)):
        under_low += values[j] < low
        up_to_low += values[j] <= low
        up_to_high += values[j] <= high
        under_high += values[j] < high
    counts[0] += under_low
    counts[1] += up_to_low
    counts[2] += up_to_high
    inside, kept = np.empty(max(under_high - up_to_low, 0) + 1), 0
    for j in range(len(values)):
        inside[np.uintp(kept)] = values[j]
        kept += (low < values[j]) & (values[j] < high)
    return inside[:kept]


@loop
def ranked_bins(
    distances: Floats, columns: int, ranks: Indices, low: float, high: float, bins: int
) -> Indices:
    """For each row and each of the rising `ranks`, the bin in which that distance lies.

    The bits of a positive float are in its order, so the bins are equal ranges of those: about
    `bins` between `low` and `high`, and one for all that lies beyond either.
    """
    ends = np.array([low, high]).view(np.int64)
    step = 0
    while (ends[1] - ends[0]) >> step >= bins:
        step += 1
    counts, places = np.empty(bins + 2, np.int32), np.empty(columns, np.uint32)
    found = np.empty((len(distances), len(ranks)), np.intp)
    for i in range(len(distances)):
        bits, first = distances[i].view(np.int64), ends[0]
        for j in range(columns):
            places[j] = min(max(((bits[j] - first) >> step) + 1, 0), bins + 1)
        counts[:] = 0
        for j in range(columns):
            counts[places[j]] += 1
        place, so_far = 0, np.int64(counts[0])
        for k in range(len(ranks)):
            while so_far <= ranks[k]:
                place += 1
                so_far += counts[np.uintp(place)]
            found[i, k] = place
    return found


@loop
def neighbour_gaps(ordered: Floats, ks: Indices, out: Floats) -> None:
    """For each k, each sorted value's squared distance to its k-th nearest neighbour.

    A value and its k neighbours fill a window. Each step slides that to the right or moves on to
    the next value. Which it is cannot be foreseen, so there is no branch, and the ks take turns.
    """
    last, one = np.uintp(len(ordered) - 1), np.uintp(1)
    places, starts = np.zeros(len(ks), np.uintp), np.zeros(len(ks), np.uintp)
    for _ in range(2 * len(ordered) - ks.min()):
        for line in range(len(ks)):
            i, start = places[line], starts[line]
            end, behind = start + np.uintp(ks[line]), ordered[i] - ordered[start]
            gap = max(behind, ordered[end] - ordered[i])
            out[line, i] = gap * gap
            slides = np.uintp((end < last) & (behind > ordered[min(end + one, last)] - ordered[i]))
            places[line], starts[line] = min(i + one - slides, last), start + slides


@inline
def _gaps_up_to(ordered: Floats, bound: float) -> tuple[int, float, float]:
    """How many pairs lie within `bound`, the widest gap of those, and the next wider one."""
    count, start, widest, next_wider = 0, 0, 0.0, np.inf
    for i in range(len(ordered)):
        while ordered[i] - ordered[start] > bound:
            start += 1
        count += i - start
        widest = max(widest, ordered[i] - ordered[start])
        if start:
            next_wider = min(next_wider, ordered[i] - ordered[start - 1])
    return count, widest, next_wider


@loop
def ranked_gaps(ordered: Floats, first: int, second: int) -> tuple[float, float]:
    """The squared gaps at two equal or adjacent ranks, among all pairs of sorted values.

    Each guess at the gap moves an end of the bracket to a gap that occurs. The count is smooth
    where values are many, so secants come first, and halving finishes what they leave.
    """
    n, low, high = len(ordered), 0.0, ordered[-1] - ordered[0]
    guess, previous, previous_count = (ordered[3 * n // 4] - ordered[n // 4]) * 0.7, 0.0, 0
    secants = 16
    while low < high:
        if secants <= 0 or not low <= guess < high:
            guess = low + (high - low) / 2
            guess = guess if guess < high else low
        count, widest, next_wider = _gaps_up_to(ordered, guess)
        if count > first:
            low, high = widest if count == first + 1 else low, widest
        else:
            low, high = next_wider, next_wider if count == first else high
        step = (first + 0.5 - count) * (guess - previous) / (count - previous_count)
        guess, previous, previous_count, secants = guess + step, guess, count, secants - 1
    count, _, next_wider = _gaps_up_to(ordered, low)
    following = low if count > second else next_wider
    return low * low, following * following


@loop
def distances_to_earlier(values: Floats, ranks: Indices) -> Floats:
    """For each j, the sum of |values[i] − values[j]| over i < j. `ranks` are all different."""
    tree = np.zeros((len(values) + 1, 2))  # Fenwick's, of the count and sum of those so far.
    out, so_far = np.empty(len(values)), 0.0
    for j, value in enumerate(values):
        node, smaller, their_sum = ranks[j], 0.0, 0.0
        while node:
            smaller, their_sum = smaller + tree[node, 0], their_sum + tree[node, 1]
            node &= node - 1
        out[j] = value * (2 * smaller - j) + so_far - 2 * their_sum
        node, so_far = ranks[j] + 1, so_far + value
        while node < len(tree):
            tree[node, 0], tree[node, 1] = tree[node, 0] + 1, tree[node, 1] + value
            node += node & -node
    return out
