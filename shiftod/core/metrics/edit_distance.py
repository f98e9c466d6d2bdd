"""The space of strings under the edit (Levenshtein) distance. `shiftod.core.string_search` has its kernels."""

from collections.abc import Iterable
from itertools import count

import numpy as np

from shiftod.core.arrays import Array, Floats, Graph, Ints
from shiftod.core.neighbors.pooled import Pooled, PooledSpace
from shiftod.core.neighbors.space import Visitor
from shiftod.core.string_search.levenshtein import PATTERNS, Patterns, Texts, new_patterns
from shiftod.core.string_search.pairs import Pairs, measure_slots, new_memo, plan_pieces
from shiftod.core.string_search.scan import PointsByLength, begin_scan, continue_scan, end_scan
from shiftod.runtime.threads import free_threads, raise_if_cancelled, run_each, spans

_STEPS_WORTH_A_THREAD = 2**22


def _encode(strings: Array) -> Texts:
    codes = np.frombuffer("".join(strings).encode("utf-32-le", "surrogatepass"), "<u4").astype(np.uint32)
    return Texts(codes, np.fromiter((0, *map(len, strings)), np.int64).cumsum())


class StringPool:
    """Distinct strings in order of their code points."""

    def __init__(self, strings: list[str]) -> None:
        self.strings = np.array(strings, object)
        self.texts = _encode(self.strings)
        self.lengths = np.diff(self.texts.starts)
        self.length_ranks = self.lengths.argsort(kind="stable").argsort().astype(np.int32)
        self.longest = int(self.lengths.max(initial=0))
        frequencies = np.bincount(self.texts.codes)
        self.n_codes, self.n_symbols = len(frequencies), int(np.count_nonzero(frequencies))

    def patterns_for(self, ids: Ints, against: "StringPool") -> Patterns:
        """Make room for some of these strings as patterns, to be compared with another pool's strings."""
        lengths = self.lengths[ids]
        n_symbols = min(self.n_symbols, lengths.sum())
        return new_patterns(max(self.n_codes, against.n_codes), n_symbols, lengths.max(), against.longest)


Strings = Pooled[StringPool]


def pool_strings(strings: Iterable[str]) -> Strings:
    """Turn strings into points."""
    strings = list(strings)
    ids = dict(zip(sorted(set(strings)), count()))
    return Pooled(StringPool(list(ids)), np.fromiter(map(ids.get, strings), np.int32, len(strings)))


def _by_length(strings: Strings) -> Ints:
    return strings.pool.lengths[strings.ids].argsort(kind="stable").astype(np.int32)


class StringIndex:
    """See `Index`."""

    def __init__(self, points: Strings, threads: int) -> None:
        self.points, self.threads = points, threads
        order = _by_length(points)
        self.by_length = PointsByLength(_encode(points.pool.strings[points.ids[order]]), order)
        self.lengths = np.diff(self.by_length.texts.starts)

    def search(self, k: int, visit: Visitor, queries: Strings | None = None, with_distances: bool = True) -> None:
        exclude_self = queries is None
        asked = self.points if queries is None else queries
        order, wanted = _by_length(asked), k + exclude_self
        is_small = len(order) * len(self.by_length.texts.codes) < _STEPS_WORTH_A_THREAD
        threads = 1 if is_small else free_threads(self.threads)
        # A lone block would leave the other cores idle, so they share out its points.
        n_shares = 1 if len(order) > PATTERNS else min(threads, len(self.points) // (2 * wanted))

        def search_block(span: slice) -> None:
            block, middle = asked[order[span]], (span.start + span.stop) // 2
            home = middle if exclude_self else self.lengths.searchsorted(asked.pool.lengths[asked.ids[order[middle]]])
            if n_shares > 1:
                found = self._scan_in_shares(n_shares, block, home, wanted)
            else:
                found = self._scan(self.by_length, block, home, wanted)
            others = slice(wanted - k, wanted)  # the strings are distinct, so each one's nearest is itself
            visit(order[span], Graph(found.distances[:, others].copy(), found.neighbors[:, others].copy()))

        run_each(search_block, spans(len(order), PATTERNS)[::-1], threads, "Searching")

    def _scan(self, points: PointsByLength, block: Strings, home: int, k: int) -> Graph:
        """Find a block of queries' k nearest among some of the points, starting at the place `home`."""
        patterns, found = block.pool.patterns_for(block.ids, self.points.pool), Graph.empty(len(block), k)
        scan = begin_scan(patterns, block.pool.texts, block.ids, k, home)
        while continue_scan(patterns, points, len(self.points), scan):
            raise_if_cancelled()
        end_scan(scan, len(self.points), block.ids, found)
        return found

    def _scan_in_shares(self, n_shares: int, block: Strings, home: int, k: int) -> Graph:
        """As `_scan`, with a thread for each share of the points. Each query gets every share's k nearest, in order."""
        graphs: list[Graph] = []

        def scan_share(first: int) -> None:
            ids = self.by_length.ids[first::n_shares].copy()
            share = PointsByLength(_encode(self.points.pool.strings[self.points.ids[ids]]), ids)
            graphs.append(self._scan(share, block, home // n_shares, k))

        run_each(scan_share, range(n_shares), n_shares, "Searching")
        distances, neighbors = map(np.hstack, zip(*graphs, strict=True))
        ranked = np.lexsort((neighbors, distances))
        return Graph(np.take_along_axis(distances, ranked, 1), np.take_along_axis(neighbors, ranked, 1))


class StringSpace(PooledSpace):
    """See `Space`."""

    shares_distances = True

    def index(self, points: Strings) -> StringIndex:
        return StringIndex(points, self.threads)

    def distances(self, left: Strings, right: Strings) -> Floats:
        return self._measure(left[:, None], right[:, None], np.ones((len(left), 1), np.int32), 1).ravel()

    def distance_sums(self, points: Strings, members: Ints, weights: Ints) -> Floats:
        sets = points[members]
        return self._measure(sets, sets, weights, 1)[:, :, 0]

    def distances_among(self, points: Strings, members: Ints) -> Floats:
        sets = points[members]
        return self._measure(sets, sets, np.ones(members.shape, np.int32), members.shape[1])

    def _measure(self, members: Strings, others: Strings, weights: Ints, width: int) -> Floats:
        """Give the results of `Pairs`, with the shape (n_sets, k, width)."""
        left, right, results = members.pool, others.pool, np.zeros((weights.size, width))
        pairs = Pairs(left.texts, members.ids.ravel(), right.texts, np.ascontiguousarray(others.ids), weights, results)

        def measure_piece(slots: Ints) -> None:
            patterns = left.patterns_for(pairs.members[slots], right)
            memo = new_memo(len(left.strings), len(right.strings), len(slots) * weights.shape[1])
            while len(slots := slots[measure_slots(patterns, memo, pairs, slots) :]):
                raise_if_cancelled()

        pieces = plan_pieces(left.length_ranks[members.ids], right.length_ranks[others.ids], weights)
        run_each(measure_piece, pieces[::-1], self.threads, "Measuring")
        return results.reshape(*weights.shape, width)
