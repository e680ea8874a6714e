"""Which things occur together more often than chance: Fisher's exact test over co-occurrence counts.

There are far too many co-occurring pairs to store, so one source's row of counts is accumulated at a time
and tested at once. Sources and targets are any numbered things, such as words or phrases. Nested sources
("how", "how are", "how are you") share one pass, each counting in its own lane of a vector.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import extending, int64, types
from numpy.typing import ArrayLike

from rejoinder.association.postings import LEVELS, Postings, Targets
from rejoinder.runtime.jit import kernel

_BATCH = 1 << 16  # significant pairs handed over at once
_NEGLIGIBLE = 1e-12  # share of a tail's sum below which its further terms are left out
_REMEMBERED = 128  # the counts below which failures of the test are remembered
_CLOSED = -1
_PLACES, _REACHED, _FOUND = range(3)

# Its stubs do not know that kernels call an intrinsic without the first argument.
intrinsic: Any = extending.intrinsic

# How many places ahead each of three dependent reads is requested from memory.
_OFFSETS_AHEAD, _IDS_AHEAD, _TALLIES_AHEAD = 20, 10, 2


class Criterion(NamedTuple):
    significance: float  # a pair's -ln p must exceed this, both rounded to float32 so that ties are exact
    together: int = 1  # and it must co-occur at least this often


class Associations(NamedTuple):
    """Significant pairs. Those of one source stand together."""

    sources: np.ndarray  # int32
    targets: np.ndarray  # int32
    together: np.ndarray  # int32
    significance: np.ndarray  # float32, -ln p


def log_p_values(together: ArrayLike, left: ArrayLike, right: ArrayLike, total: int) -> np.ndarray:
    """ln of the chance that things in `left` and `right` of `total` observations meet this often or more."""
    counts = np.array(np.broadcast_arrays(together, left, right), np.int64)
    both, first, second = counts.reshape(3, -1)
    if (both < np.maximum(0, first + second - total)).any() or (both > np.minimum(first, second)).any():
        raise ValueError(f"These counts cannot come from {total} observations.")
    return _log_p_values(both, first, second, _log_factorials(int(total))).reshape(counts.shape[1:])


def significant_pairs(sources: Postings, targets: Targets, criterion: Criterion) -> Iterator[Associations]:
    """Test every co-occurring pair. A source's pairs all come in one batch."""
    size = len(targets.counts)
    room = LEVELS * size + 1  # only the pages that get written take memory
    counter = _Counter(np.zeros((size, LEVELS), np.uint32), np.empty(room, np.uint32), np.zeros(3, np.int64))
    lanes = _Lanes(np.full(LEVELS, _CLOSED), *np.zeros((3, LEVELS), np.int64))
    test = _Test(
        float(np.float32(criterion.significance)),
        criterion.together,
        _log_factorials(len(targets.offsets) - 1),
        np.zeros((_REMEMBERED + 1, _REMEMBERED + 1), np.int32),
        np.empty(size + 1, np.uint32),
    )
    found = Associations(*(np.empty(_BATCH + room, kind) for kind in (np.int32,) * 3 + (np.float32,)))
    source = 0
    while source <= len(sources.counts):
        source, filled = _test_sources(sources, source, targets, counter, lanes, test, found)
        yield Associations(*(column[:filled].copy() for column in found))


class _Counter(NamedTuple):
    tallies: np.ndarray  # [target, level]; a count plus its source's first place, so that none needs clearing
    reached: np.ndarray  # targets met often enough to be worth a test, shifted left over a bit for each level
    progress: np.ndarray  # the places counted, the length of `reached`, and the pairs found in this batch


class _Lanes(NamedTuple):
    """The counting state of the open sources, one for each level of nesting."""

    sources: np.ndarray  # or _CLOSED
    floors: np.ndarray  # the tally that stands for a count of 0
    goals: np.ndarray  # the tally at which a target is worth a test
    starts: np.ndarray  # where its part of `reached` begins


class _Test(NamedTuple):
    significance: float
    together: int
    log_factorials: np.ndarray  # of 0 up to the number of observations
    failed: np.ndarray  # [source's count, together]; targets with lower ids are known to be too common
    pending: np.ndarray  # the targets that one source has yet to test


@lru_cache(maxsize=1)
@kernel
def _log_factorials(total: int) -> np.ndarray:
    table = np.empty(total + 1)
    for n in range(total + 1):
        table[n] = math.lgamma(n + 1.0)
    return table


@kernel
def _log_point(together: int, left: int, right: int, log_factorials: np.ndarray) -> float:
    """ln of the hypergeometric probability of exactly `together`."""
    f, total = log_factorials, len(log_factorials) - 1
    margins = (f[left] + f[total - left]) + (f[right] + f[total - right]) - f[total]
    cells = (f[left - together] + f[right - together]) + f[together] + f[total - left - right + together]
    return margins - cells


@kernel
def _tail_ratio(a: float, b: float, c: float, d: float) -> float:
    """The probability of the table [[a, b], [c, d]] and all with a greater `a`, over that of this one."""
    term = ratio = 1.0
    while b > 0 and c > 0 and term > ratio * _NEGLIGIBLE:
        a += 1
        d += 1
        term *= b * c / (a * d)
        ratio += term
        b -= 1
        c -= 1
    return ratio


@kernel
def _log_p(together: int, left: int, right: int, log_factorials: np.ndarray) -> float:
    total = len(log_factorials) - 1
    a, b, c = float(together), float(left - together), float(right - together)
    d = total - a - b - c
    if together * total > left * right:
        return _log_point(together, left, right, log_factorials) + math.log(_tail_ratio(a, b, c, d))
    if a == 0 or d == 0:
        return 0.0
    # Below the mean the upper tail's terms grow and may overflow, so take the lower tail from one.
    point = math.exp(_log_point(together - 1, left, right, log_factorials))
    return math.log1p(-point * _tail_ratio(b + 1, a - 1, d - 1, c + 1))


@kernel
def _log_p_values(
    together: np.ndarray, left: np.ndarray, right: np.ndarray, log_factorials: np.ndarray
) -> np.ndarray:
    values = np.empty(len(together))
    for i in range(len(together)):
        values[i] = _log_p(together[i], left[i], right[i], log_factorials)
    return values


@intrinsic
def _prefetch(_: Any, address: Any) -> Any:
    """Ask the processor to start loading an address. It never faults, wherever the address points."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        read, keep_near, data = flag(0), flag(3), flag(1)
        builder.call(prefetch, [builder.inttoptr(arguments[0], pointer), read, keep_near, data])
        return context.get_dummy_value()

    return types.void(types.intp), generate


@intrinsic
def _add_in_lanes(_: Any, address: Any, floors: Any, steps: Any, goals: Any) -> Any:
    """`tallies = maximum(tallies, floors) + steps` for the uint32s at `address`, as one vector operation.

    Returns a bit for each lane that is now at its goal.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lane = ir.IntType(32)
        vector = ir.VectorType(lane, LEVELS)

        def as_vector(numbers: Any) -> Any:
            result = ir.Constant(vector, None)
            for i in range(LEVELS):
                result = builder.insert_element(
                    result, builder.trunc(builder.extract_value(numbers, i), lane), lane(i)
                )
            return result

        pointer = builder.inttoptr(arguments[0], vector.as_pointer())
        floors, steps, goals = map(as_vector, arguments[1:])
        old = builder.load(pointer, align=4)
        new = builder.add(builder.select(builder.icmp_unsigned(">", old, floors), old, floors), steps)
        builder.store(new, pointer, align=4)
        at_goal = builder.bitcast(builder.icmp_unsigned("==", new, goals), ir.IntType(LEVELS))
        return builder.zext(at_goal, ir.IntType(64))

    numbers = types.UniTuple(types.int64, LEVELS)
    return types.int64(types.intp, numbers, numbers, numbers), generate


@kernel
def _count_until(end: int, sources: Postings, targets: Targets, counter: _Counter, lanes: _Lanes) -> None:
    """Count the targets of the places up to `end` for the open sources. This loop is most of training."""
    observations, counted, ids, offsets = sources.observations, sources.counted, targets.ids, targets.offsets
    tallies, reached, progress = counter.tallies.ctypes.data, counter.reached, counter.progress
    floors = lanes.floors[0], lanes.floors[1], lanes.floors[2], lanes.floors[3]
    goals = lanes.goals[0], lanes.goals[1], lanes.goals[2], lanes.goals[3]
    open_levels = 0
    for level in range(LEVELS):
        open_levels |= (lanes.sources[level] != _CLOSED) << level
    last, listed = len(observations) - 1, progress[_REACHED]
    for place in range(progress[_PLACES], end):
        _prefetch(offsets.ctypes.data + 4 * observations[min(place + _OFFSETS_AHEAD, last)])
        first_id = ids.ctypes.data + 4 * offsets[observations[min(place + _IDS_AHEAD, last)]]
        for cache_line in range(4):
            _prefetch(first_id + 64 * cache_line)
        levels = counted[place] & open_levels
        if not levels:
            continue
        soon = observations[min(place + _TALLIES_AHEAD, last)]
        for i in range(offsets[soon], offsets[soon + 1]):
            _prefetch(tallies + 4 * LEVELS * ids[np.uint64(i)])  # unsigned indices need no check for wrapping
        steps = levels & 1, levels >> 1 & 1, levels >> 2 & 1, levels >> 3 & 1
        for i in range(offsets[observations[place]], offsets[observations[place] + 1]):
            target = int64(ids[np.uint64(i)])
            at_goal = _add_in_lanes(tallies + 4 * LEVELS * target, floors, steps, goals) & levels
            # Write always, and advance only to keep it: a branch here would often be mispredicted.
            reached[np.uint64(listed)] = target << LEVELS | at_goal
            listed += at_goal != 0
    progress[_PLACES], progress[_REACHED] = end, listed


@kernel
def _together_needed(count: int, test: _Test) -> int:
    """Fewer co-occurrences than this fail the test even for a target that occurs nowhere else."""
    needed = test.together
    while (
        needed <= count
        and np.float32(-_log_point(needed, count, needed, test.log_factorials)) < test.significance
    ):
        needed += 1
    return needed


@kernel
def _take_pending(level: int, counter: _Counter, lanes: _Lanes, pending: np.ndarray) -> int:
    """Move one source's targets out of `reached`, leaving those of the sources around it."""
    reached, size, left = counter.reached, 0, lanes.starts[level]
    for i in range(left, counter.progress[_REACHED]):
        entry = int64(reached[np.uint64(i)])
        pending[np.uint64(size)], reached[np.uint64(left)] = entry >> LEVELS, entry
        size += entry >> level & 1
        left += entry & ((1 << level) - 1) != 0
    counter.progress[_REACHED] = left
    return size


@kernel
def _test_source(
    level: int,
    count: int,
    targets: Targets,
    counter: _Counter,
    lanes: _Lanes,
    test: _Test,
    found: Associations,
) -> None:
    """Add the significant pairs of the source at `level` to `found`."""
    counts, filled = targets.counts, counter.progress[_FOUND]
    tallies, floor, failed, row = counter.tallies, lanes.floors[level], test.failed, min(count, _REMEMBERED)
    if row == _REMEMBERED:  # all larger counts share the last row, so clear what the last source left
        for together in range(_REMEMBERED):
            failed[row, together] = 0
    for i in range(_take_pending(level, counter, lanes, test.pending)):
        target = test.pending[i]
        together = tallies[target, level] - floor
        if target < failed[row, min(together, _REMEMBERED)]:
            continue
        significance = np.float32(abs(_log_p(together, count, int64(counts[target]), test.log_factorials)))
        if significance > test.significance:
            found.sources[filled], found.targets[filled] = lanes.sources[level], target
            found.together[filled], found.significance[filled] = together, significance
            filled += 1
        elif together < _REMEMBERED:
            failed[row, together] = target + 1
    counter.progress[_FOUND] = filled


@kernel
def _test_sources(
    sources: Postings,
    source: int,
    targets: Targets,
    counter: _Counter,
    lanes: _Lanes,
    test: _Test,
    found: Associations,
) -> tuple[int, int]:
    """Fill `found` with about a batch of pairs. Returns the next source to open and the number of pairs."""
    total, room = len(sources.counts), len(found.sources) - LEVELS * len(targets.counts)
    counter.progress[_FOUND] = 0
    while source <= total and counter.progress[_FOUND] <= room:
        own_level = sources.levels[source] if source < total else 0
        for level in range(LEVELS - 1, own_level - 1, -1):
            closing = lanes.sources[level]
            if closing != _CLOSED:
                _count_until(int64(sources.ends[closing]), sources, targets, counter, lanes)
                count = int64(sources.counts[closing])
                _test_source(level, count, targets, counter, lanes, test, found)
                lanes.sources[level] = _CLOSED
        if source < total:
            first, count = int64(sources.firsts[source]), int64(sources.counts[source])
            needed = _together_needed(count, test)
            if needed <= count:
                _count_until(first, sources, targets, counter, lanes)
                lanes.sources[own_level], lanes.starts[own_level] = source, counter.progress[_REACHED]
                lanes.floors[own_level], lanes.goals[own_level] = first, first + needed
        source += 1
    return source, counter.progress[_FOUND]
