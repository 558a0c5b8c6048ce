"""Boosted trees of a few leaves as plain arrays, which score many rows faster than LightGBM does.

LightGBM walks each row down each tree, and the processor cannot foresee its turns. Here every
split is tested for all rows at once. The sums are LightGBM's, to the last bit.
"""

from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np

_TESTS_AT_ONCE = 4 * 10**6


class SmallTrees(NamedTuple):
    """Each array ends in an axis of trees. Splits come before their children."""

    feature: np.ndarray
    threshold: np.ndarray
    children: np.ndarray
    """Splits by left and right. The leaves are numbered after the splits, from left to right."""
    value: np.ndarray
    """Of each leaf."""

    @classmethod
    def of(cls, booster: Any) -> Self:
        """From a LightGBM booster with one output, whose inputs are numbers without gaps."""
        trees = booster.dump_model()["tree_info"]
        most = max(2, *(tree["num_leaves"] for tree in trees)) - 1
        found = cls(
            np.zeros((most, len(trees)), dtype=int),
            np.zeros((most, len(trees))),
            np.full((most, 2, len(trees)), most),
            np.zeros((most + 1, len(trees))),
        )

        def enter(node: dict[str, Any], tree: int, splits: count[int], leaves: count[int]) -> int:
            if "threshold" not in node:
                found.value[leaf := next(leaves), tree] = node["leaf_value"]
                return most + leaf
            place = next(splits), tree
            found.feature[place], found.threshold[place] = node["split_feature"], node["threshold"]
            for side, child in enumerate([node["left_child"], node["right_child"]]):
                found.children[place[0], side, tree] = enter(child, tree, splits, leaves)
            return place[0]

        for number, tree in enumerate(trees):
            enter(tree["tree_structure"], number, count(), count())
        return found

    def raw_score(self, columns: np.ndarray) -> np.ndarray:
        """`columns` is features by rows."""
        columns, size = np.ascontiguousarray(columns), _TESTS_AT_ONCE // self.feature.size + 1
        total = np.zeros(columns.shape[1])
        for start in range(0, len(total), size):
            part = slice(start, start + size)
            for values, leaves in zip(self.value.T, self._leaves(columns[:, part]), strict=True):
                total[part] += values.take(leaves)
        return total

    def _leaves(self, columns: np.ndarray) -> np.ndarray:
        """Trees by rows, found from the leaves up: a right child's leaf is the higher number."""
        splits, trees = self.feature.shape
        reached = np.empty((2 * splits + 1, trees, columns.shape[1]), np.min_scalar_type(splits))
        reached[splits:] = np.arange(splits + 1, dtype=reached.dtype)[:, None, None]
        goes_right, by_feature = np.empty(reached.shape[1:], dtype=bool), list(columns)
        for split in reversed(range(splits)):
            tests = zip(self.feature[split], self.threshold[split], goes_right, strict=True)
            for feature, threshold, answers in tests:
                np.greater(by_feature[feature], threshold, out=answers)
            left, right = reached[self.children[split], np.arange(trees)]
            np.maximum(left, right * goes_right.view(np.uint8), out=reached[split])
        return reached[0]
