"""Branch and bound for the best subset of each size.

A node has some fixed columns and a list of free ones. Its root holds what is left of the free
columns and of y once the fixed ones are projected out. The node scores every leading part of its
list, and child j fixes the first j of them and discards the next, so each subset is met once.
No subset below a node fits better than all of the node's columns together, which is the bound.
"""

import numpy as np

from foldwise.linalg.compiled import kernel


@kernel
def _to_echelon(root: np.ndarray, rows: int, free: int, redundant: float, basis: np.ndarray) -> int:
    """Rotate the free columns and y to echelon form; list and count the independent columns."""
    rank = 0
    for column in range(free + 1):
        for row in range(rows - 1, rank, -1):
            lower = root[row, column]
            if abs(lower) > 1e-100:
                upper = root[row - 1, column]
                length = np.sqrt(upper * upper + lower * lower)
                cosine, sine = upper / length, lower / length
                for later in range(column, free + 1):
                    upper, lower = root[row - 1, later], root[row, later]
                    root[row - 1, later] = cosine * upper + sine * lower
                    root[row, later] = cosine * lower - sine * upper
            root[row, column] = 0.0
        if column < free:
            if abs(root[rank, column]) > redundant:
                basis[rank] = column
                rank += 1
            else:
                root[rank, column] = 0.0
    return rank


@kernel
def _weigh(root: np.ndarray, free: int, rank: int, basis: np.ndarray, work: np.ndarray) -> None:
    """Find how much the squared error rises without each column.

    `work[0]` gets the rise among the independent columns, and `work[1]` a lower bound on the rise
    among all of them, where a redundant column may stand in.
    """
    rises, sure, dual = work[0], work[1], work[2]
    for column in range(free):
        rises[column], sure[column] = -1.0, 0.0
    for index in range(rank):
        for column in range(free + 1):
            dual[column] = 0.0
        dual[basis[index]] = 1.0
        squares = 0.0
        for row in range(index, rank):
            entry = dual[basis[row]] / root[row, basis[row]]
            squares += entry * entry
            for column in range(basis[row], free + 1):
                dual[column] -= entry * root[row, column]
        stand_in = 0.0
        for column in range(free):
            stand_in += dual[column] ** 2
        rises[basis[index]] = dual[free] ** 2 / squares
        if stand_in < 1e-24 and squares < 1e8:
            sure[basis[index]] = rises[basis[index]] * (1 - 1e-6)


@kernel
def _is_promising(bound: float, best: np.ndarray, low: int, high: int, limits: np.ndarray) -> bool:
    """Say whether a residual of `bound` could win or tie at a size from `low` to `high`."""
    for size in range(low, min(high + 1, len(best))):
        if best[size - 1] <= limits[2]:
            return False
        if bound <= best[size] + limits[1]:
            return True
    return False


@kernel
def _offer(
    residual: float, subset: int, size: int, best: np.ndarray, chosen: np.ndarray, tie: float
) -> None:
    if residual < best[size] - tie or (residual <= best[size] + tie and subset > chosen[size]):
        chosen[size] = subset
    best[size] = min(best[size], residual)


@kernel(allocates=True)
def search(
    roots: np.ndarray,
    bits: np.ndarray,
    best: np.ndarray,
    chosen: np.ndarray,
    limits: np.ndarray,
    budget: int,
) -> bool:
    """Fill in each size's least residual and its subset, or return False if `budget` runs out.

    `roots[0]` is the root of [X, y] and `bits[0]` the bit of each column; their other rows are
    room for the nodes on the way down. Of tied subsets, the one with the highest bits wins.
    `limits` are the lengths that count as a redundant column, as a tie and as an exact fit.
    """
    width, most = len(roots), len(best) - 1
    # By depth: the fixed columns' bits and number, the number of free ones, the rank, next child.
    nodes = np.zeros((width, 5), np.int64)
    basis, order = np.zeros((1, width), np.int64)[0], np.zeros((2, width), np.int64)
    bounds, work = np.zeros((width, width)), np.zeros((3, width))
    spare = np.zeros((width, width))
    depth, rows, is_new = 0, width, True
    nodes[0, 2] = width - 1
    while depth >= 0:
        root, own = roots[depth], bits[depth]
        subset, fixed, free = nodes[depth, 0], nodes[depth, 1], nodes[depth, 2]
        if is_new:
            is_new = False
            budget -= free * free + 50
            if budget < 0:
                return False
            rank = _to_echelon(root, rows, free, limits[0], basis)
            residual = abs(root[rank, free])
            if not _is_promising(residual, best, fixed + 1, fixed + rank, limits):
                depth -= 1
                continue
            # With the most useful columns first, the largest branches have the worst bounds.
            _weigh(root, free, rank, basis, work)
            for column in range(free + 1):
                place = column
                while (
                    place > 0 and column < free and work[0, order[0, place - 1]] < work[0, column]
                ):
                    order[0, place] = order[0, place - 1]
                    place -= 1
                order[0, place] = column
                order[1, column] = own[column]
                for row in range(rank + 1):
                    spare[row, column] = root[row, column]
            for column in range(free + 1):
                own[column] = order[1, order[0, column]]
                bounds[depth, column] = np.sqrt(residual**2 + work[1, order[0, column]])
                for row in range(rank + 1):
                    root[row, column] = spare[row, order[0, column]]
            found = _to_echelon(root, rank + 1, free, limits[0], basis)
            leading = 0
            while leading < min(found, most - fixed) and basis[leading] == leading:
                subset |= own[leading]
                leading += 1
                squares = 0.0
                for row in range(leading, rank + 1):
                    squares += root[row, free] ** 2
                _offer(np.sqrt(squares), subset, fixed + leading, best, chosen, limits[1])
            nodes[depth, 3], nodes[depth, 4] = rank, min(leading, free - 2, most - fixed - 1)
            continue
        child = nodes[depth, 4]
        nodes[depth, 4] -= 1
        if child < 0:
            depth -= 1
        elif _is_promising(bounds[depth, child], best, fixed + child + 1, fixed + free - 1, limits):
            rows, is_new = nodes[depth, 3] + 1 - child, True
            for column in range(child):
                subset |= own[column]
            depth += 1
            nodes[depth, 0], nodes[depth, 1] = subset, fixed + child
            nodes[depth, 2] = free - child - 1
            for column in range(free - child):
                bits[depth, column] = own[child + 1 + column]
                for row in range(rows):
                    roots[depth, row, column] = root[child + row, child + 1 + column]
    return True
