"""A k-means step that filters candidate centroids down a kd-tree (Kanungo et al., 2002).

A node with one candidate left is assigned whole. Sums are taken around the centroids, not the
origin, so that far clusters cause no cancellation.
"""

from typing import NamedTuple

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Ints, as_index
from shiftod.core.jit import allocating, inline, kernel, step
from shiftod.core.norms import LANES
from shiftod.core.vector_search.tree import LEAF, Tree, build_tree

_HOPELESS = 8  # with more candidates at a leaf, filtering costs as much as measuring, and seldom leaves one


class WeighedTree(NamedTuple):
    """A tree, with what k-means needs to know of the rows under each node."""

    tree: Tree
    weights: Floats  # (leaf, lane): how many rows a point stands for
    sizes: Floats
    means: Floats
    scatters: Floats  # the sum of squared distances to the node's mean


class Scratch(NamedTuple):
    """Room for a step."""

    sizes: Floats
    pulls: Floats  # for each centroid, the sum of its rows' offsets from it
    owners: Ints  # of a leaf's points
    candidates: Ints  # a line for each depth
    n_candidates: Ints
    stack: Ints  # (height, 2): a node and its depth


@kernel
def _summarize(weighed: WeighedTree, counts: Ints, deepest_first: Ints) -> None:
    tree, weights, sizes, means, scatters = weighed
    for leaf in range(len(weights)):
        for lane in range(tree.starts[leaf + 1] - tree.starts[leaf]):
            weights[leaf, lane] = counts[tree.order[tree.starts[leaf] + lane]]
        weight = simd.load(weights, (leaf, 0), LEAF)
        sizes[leaf] = simd.add_up(weight)
        for column in range(means.shape[1]):
            first = tree.blocks[leaf, column, 0]
            offsets = simd.where(weight > 0.0, simd.load(tree.blocks, (leaf, column, 0), LEAF) - first, 0.0)
            mean = simd.add_up(offsets * weight) / sizes[leaf]
            means[leaf, column] = first + mean
            scatters[leaf] += simd.add_up((offsets - mean) * (offsets - mean) * weight)
    for cut in deepest_first:
        node, left, right = len(weights) + cut, tree.children[cut, 0], tree.children[cut, 1]
        sizes[node], scatters[node] = sizes[left] + sizes[right], scatters[left] + scatters[right]
        for column in range(means.shape[1]):
            gap = means[right, column] - means[left, column]
            means[node, column] = means[left, column] + gap * sizes[right] / sizes[node]
            scatters[node] += gap * gap * sizes[left] * sizes[right] / sizes[node]


def weigh(points: Floats, counts: Ints, threads: int) -> WeighedTree:
    """Prepare distinct points for k-means."""
    tree = build_tree(points, threads)
    n_nodes = len(tree.boxes)
    weighed = WeighedTree(
        tree,
        np.zeros((len(tree.blocks), LEAF)),
        np.zeros(n_nodes),
        np.zeros((n_nodes, points.shape[1])),
        np.zeros(n_nodes),
    )
    _summarize(weighed, counts.astype(np.int32), (-tree.depths).argsort())
    return weighed


@allocating
def new_scratch(tree: Tree, centroids: Floats) -> Scratch:
    """Room for steps with so many centroids."""
    count, levels = len(centroids), tree.depth + 2
    candidates = np.zeros((levels, count), np.int32)
    for centroid in range(count):
        candidates[0, centroid] = centroid
    owners, stack = np.zeros(LEAF, np.int32), np.zeros((levels, 2), np.int64)
    return Scratch(np.zeros(count), np.zeros(centroids.shape), owners, candidates, np.full(levels, count), stack)


@inline
def _filter(weighed: WeighedTree, node: int, centroids: Floats, scratch: Scratch, depth: int, lanes: int) -> int:
    """Pass down the candidates that can be the nearest somewhere in a node's box, and count them."""
    given, kept, boxes = scratch.candidates[depth], scratch.candidates[as_index(depth + 1)], weighed.tree.boxes
    best, least, width = as_index(0), np.inf, centroids.shape[1]
    for place in range(scratch.n_candidates[depth]):
        candidate, squares = as_index(given[place]), simd.full(0.0, lanes)
        for column in range(0, width, lanes):
            gaps = simd.load_first(centroids, (candidate, column), lanes, width - column)
            gaps -= simd.load_first(weighed.means, (node, column), lanes, width - column)
            squares += gaps * gaps
        total = simd.add_up(squares)
        best, least = (candidate, total) if total < least else (best, least)
    count = 0
    for place in range(scratch.n_candidates[depth]):
        candidate, leads = as_index(given[place]), simd.full(0.0, lanes)
        for column in range(0, width, lanes):  # its lead over the best, at the corner that favours it most
            mine = simd.load_first(centroids, (candidate, column), lanes, width - column)
            theirs = simd.load_first(centroids, (best, column), lanes, width - column)
            low = simd.load_first(boxes, (node, 0, column), lanes, width - column)
            high = simd.load_first(boxes, (node, 1, column), lanes, width - column)
            corner = simd.where(mine > theirs, high, low)
            leads += (mine - theirs) * ((corner - mine) + (corner - theirs))
        kept[as_index(count)] = candidate
        count += (simd.add_up(leads) > 0) | (candidate == best)
    scratch.n_candidates[as_index(depth + 1)] = count
    return count


@inline
def _assign_node(weighed: WeighedTree, node: int, centroids: Floats, owner: int, scratch: Scratch) -> float:
    size, total = weighed.sizes[node], 0.0
    scratch.sizes[owner] += size
    for column in range(centroids.shape[1]):
        offset = weighed.means[node, column] - centroids[owner, column]
        scratch.pulls[owner, column] += size * offset
        total += offset * offset
    return size * total + weighed.scatters[node]


@inline
def _assign_leaf(weighed: WeighedTree, leaf: int, centroids: Floats, candidates: Ints, scratch: Scratch) -> float:
    blocks, weights = weighed.tree.blocks, simd.load(weighed.weights, (leaf, 0), LEAF)
    least, owners = simd.full(np.inf, LEAF), simd.full(-1, LEAF)  # padding is infinite, and gets no owner
    for candidate in candidates:
        total = simd.full(0.0, LEAF)
        for column in range(centroids.shape[1]):
            gap = simd.load(blocks, (leaf, column, 0), LEAF) - centroids[as_index(candidate), column]
            total = simd.multiply_add(gap, gap, total)
        owners, least = simd.where(total >= least, owners, candidate), simd.minimum(total, least)
    error = simd.add_up(simd.where(weights > 0.0, least * weights, 0.0))
    if len(candidates) > _HOPELESS:  # each owner has so few points that a pass for each point is less work
        simd.store(scratch.owners, 0, owners)
        for lane in range(weighed.tree.starts[leaf + 1] - weighed.tree.starts[leaf]):
            owner, weight = as_index(scratch.owners[lane]), weighed.weights[leaf, lane]
            scratch.sizes[owner] += weight
            for column in range(centroids.shape[1]):
                scratch.pulls[owner, column] += (blocks[leaf, column, lane] - centroids[owner, column]) * weight
        return error
    for candidate in candidates:
        owner, owned = as_index(candidate), owners == candidate
        if simd.bits(owned):
            scratch.sizes[owner] += simd.add_up(simd.where(owned, weights, 0.0))
            for column in range(centroids.shape[1]):
                offsets = simd.load(blocks, (leaf, column, 0), LEAF) - centroids[owner, column]
                scratch.pulls[owner, column] += simd.add_up(simd.where(owned, offsets * weights, 0.0))
    return error


@step
def kmeans_step(weighed: WeighedTree, centroids: Floats, scratch: Scratch) -> float:
    """Assign the rows, move each centroid that has any to their mean, and give the squared error after that."""
    tree, stack, n_leaves = weighed.tree, scratch.stack, len(weighed.weights)
    stack[0, 0], stack[0, 1] = tree.root, 0
    height, error = 1, 0.0
    while height:
        height -= 1
        node, depth = as_index(stack[as_index(height), 0]), as_index(stack[as_index(height), 1])
        candidates = scratch.candidates[as_index(depth + 1)]
        if node < n_leaves and scratch.n_candidates[depth] > _HOPELESS:
            count, candidates = scratch.n_candidates[depth], scratch.candidates[depth]
        elif centroids.shape[1] <= 2:
            count = _filter(weighed, node, centroids, scratch, depth, 2)
        else:
            count = _filter(weighed, node, centroids, scratch, depth, LANES)
        if count == 1:
            error += _assign_node(weighed, node, centroids, as_index(candidates[0]), scratch)
        elif node < n_leaves:
            error += _assign_leaf(weighed, node, centroids, candidates[:count], scratch)
        else:
            for side in range(2):
                stack[as_index(height), 0], stack[as_index(height), 1] = (
                    tree.children[as_index(node - n_leaves), side],
                    depth + 1,
                )
                height += 1
    for centroid in range(len(centroids)):
        for column in range(centroids.shape[1]):
            move = scratch.pulls[centroid, column] / max(scratch.sizes[centroid], 1.0)
            centroids[centroid, column] += move
            error -= move * scratch.pulls[centroid, column]
            scratch.pulls[centroid, column] = 0.0
        scratch.sizes[centroid] = 0.0
    return error


@kernel
def _one_step(weighed: WeighedTree, centroids: Floats) -> float:
    return kmeans_step(weighed, centroids, new_scratch(weighed.tree, centroids))


def take_steps(weighed: WeighedTree, centroids: Floats, most: int) -> float:
    """Take k-means steps in place, until the error stops falling or `most` are taken. Give the error."""
    last = np.inf
    for _ in range(most):
        if (error := _one_step(weighed, centroids)) >= last:
            break
        last = error
    return error
