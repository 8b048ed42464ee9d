"""Growing a tree by recursive partitioning (CART: Breiman, Friedman, Olshen and Stone 1984). Start the kernel here.

A node is a range of the builder's rows. Splitting it moves its Yes rows before its No rows, so each child is a range
too. Each split takes the next number, and is stored in `splits[number]`. A link holds the number of a node's split, or
0 for a leaf: `links[0]` is the root's, and each number has two more for its children. So threads can grow different
branches of one tree with no lock. `finalize` then puts the nodes in an order that does not depend on who grew what.

A `Splitter` finds each split, and Python sees a `Branch` as a dict of its fields.
"""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address, bint, cast, declare, double, pointer, sizeof
from cython.cimports.treecli.kernel.common.memory import allocate, new_ints
from cython.cimports.treecli.kernel.common.monotone import any_value
from cython.cimports.treecli.kernel.common.search import SMALL_SUBTREE, SplitInfo, takes_shortcut
from cython.cimports.treecli.kernel.common.structs import Branch, Sample, Split, take_next
from cython.cimports.treecli.kernel.common.vectors import Vectorised
from cython.cimports.treecli.kernel.tree.builder import no_child, yes_child
from cython.cimports.treecli.kernel.tree.search.shortcuts.small_subtree import (
    SUBTREE_COLUMNS,
    SUBTREE_ROWS,
    grow_small_subtree,
)
from cython.cimports.treecli.kernel.tree.splitter import Splitter

NODE_OVERHEAD = declare(cython.int, 16)  # what a node costs however small it is, in rows
MAX_SUBTREE_COLUMNS = SUBTREE_COLUMNS  # for Python, which cannot see an enum of C's


@cython.final
@cython.cclass
class TreeBuilder:
    """One tree while it grows. Its fields are declared in builder.pxd."""

    def __init__(self, targets: cython.const[double][::1], weights: cython.const[double][::1]) -> None:
        """Rows of weight 0 are left out."""
        self.size, self._memory = np.count_nonzero(weights), []
        self.rows = new_ints(self._memory, self.size + 1)
        self.samples = cast(pointer[Sample], allocate(self._memory, self.size + 1, sizeof(Sample)))
        self.splits = cast(pointer[Split], allocate(self._memory, self.size + 1, sizeof(Split)))
        self.links = np.zeros(2 * self.size + 2, np.int32)
        kept: Py_ssize_t = 0
        weight: double = 0
        whole: bint = True
        row: Py_ssize_t
        with cython.nogil:
            for row in range(weights.shape[0]):
                self.rows[kept], self.samples[kept] = row, Sample(weights[row], targets[row])
                kept += weights[row] != 0  # or the next row overwrites it, which is quicker than a branch
                weight += weights[row]
                whole &= weights[row] == cast(cython.int, min(weights[row], 1e9))
        self.weight, self.whole_weights = weight, whole and weight < 2**24

    def root(self) -> Any:
        """The branch of all rows."""
        return Branch(start=0, end=self.size, depth=0, link=0, constant=0, range=any_value())

    def grow(self, splitter: Splitter, top: Branch, budget: cython.longlong) -> Any:
        """Grow a branch depth first, Yes before No. Returns the branches still to grow, with the next one last.

        It stops after looking at about `budget` cells, so that the caller can share out the rest, or give up.
        """
        stack = declare(Branch[256])
        stack[0] = top
        height: Py_ssize_t = 1
        columns: cython.longlong = splitter.search.limits.max_features
        best: pointer[SplitInfo] = address(splitter.search.best)
        position: cython.int
        unfinished = declare(cython.int)
        yes: Branch
        no: Branch
        with cython.nogil:
            while 0 < height < 256 - SUBTREE_ROWS and budget > 0:  # a full stack also hands the rest back
                branch: pointer[Branch] = address(stack[height - 1])
                budget -= (branch.end - branch.start + NODE_OVERHEAD) * columns
                if branch.end - branch.start <= SUBTREE_ROWS and takes_shortcut(
                    address(splitter.search), SMALL_SUBTREE
                ):
                    _grow_small_subtree(self, splitter, branch, address(unfinished))
                    height += unfinished - 1
                    continue
                number: cython.int = self._split(splitter, branch)
                if number:
                    self.links[branch.link], position = number, self.splits[number].position
                    yes, no = yes_child(branch, number, position, best), no_child(branch, number, position, best)
                    branch[0] = no
                    height += no.end - no.start > 1  # one row is a leaf, with no need of a visit
                    stack[height - 1] = yes
                    height += yes.end - yes.start > 1
                height -= 1
        self.shortcuts_taken |= splitter.search.shortcuts_taken
        return [stack[at] for at in range(height)]

    def propose(self, splitter: Splitter, branch: Branch) -> Any:
        """For growing best first: the gain of a branch's split and its two children, or None for a leaf.

        The node stays a leaf until its split is accepted.
        """
        with cython.nogil:
            number: cython.int = self._split(splitter, address(branch))
        if not number:
            return None
        return splitter.search.best.gain * splitter.search.node.gain_unit, *self._children(splitter, branch, number)

    def impose(self, splitter: Splitter, branch: Branch, is_yes: cython.const[cython.uchar][::1]) -> Any:
        """Split a branch as these marks part the dataset's rows, and return the marked child and the other.

        The splitter must have the one column that can do so. Searching it with the marks for targets then words the
        question just as any other is worded.
        """
        rows: cython.p_int = self.rows + branch.start
        samples: pointer[Sample] = self.samples + branch.start
        memory: list[Any] = []
        marks = cast(pointer[Sample], allocate(memory, branch.end - branch.start, sizeof(Sample)))
        i: Py_ssize_t
        for i in range(branch.end - branch.start):  # with no row so light that rounding could misplace it
            marks[i] = Sample(max(samples[i].weight, 1e-9 * self.weight), is_yes[rows[i]])
        if not splitter.find_split(address(branch), rows, marks):
            raise ValueError("the column cannot part the marked rows from the others")
        self.links[branch.link] = number = self._apply(splitter, address(branch))
        yes, no = self._children(splitter, branch, number)
        return (yes, no) if is_yes[rows[0]] else (no, yes)

    def accept(self, branch: Branch, no: Branch) -> None:
        self.links[branch.link] = no.link // 2

    def _children(self, splitter: Splitter, branch: Branch, number: cython.int) -> Any:
        best: pointer[SplitInfo] = address(splitter.search.best)
        own: pointer[Branch] = address(branch)
        position: cython.int = self.splits[number].position
        return yes_child(own, number, position, best), no_child(own, number, position, best)

    def _split(self, splitter: Splitter, branch: pointer[Branch]) -> cython.int:
        """Find the best split, part the rows by it and store it. Returns its number, or 0 for a leaf."""
        if not splitter.find_split(branch, self.rows + branch.start, self.samples + branch.start):
            return 0
        return self._apply(splitter, branch)

    def _apply(self, splitter: Splitter, branch: pointer[cython.const[Branch]]) -> cython.int:
        number: cython.int = take_next(address(self.split_count)) + 1
        splitter.apply_split(self.rows + branch.start, self.samples + branch.start, self.splits + number)
        self.splits[number].position += branch.start
        return number


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _grow_small_subtree(
    tree: TreeBuilder, splitter: Splitter, branch: pointer[Branch], unfinished: cython.p_int
) -> Vectorised:
    is_impure: bint = splitter.init_node(branch, tree.samples + branch.start)
    unfinished[0] = grow_small_subtree(tree, splitter, branch) if is_impure else 0
