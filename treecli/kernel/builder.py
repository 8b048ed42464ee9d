"""Growing a tree: split a node, and then each of its two children. Start reading the kernel here.

A node is a range of the builder's rows. Splitting it moves its Yes rows before its No rows, so each child is a range
too. The place where they meet is the split's position, which no other split shares, so it is stored in
`splits[position]`. A link holds the position of a node's split, or 0 for a leaf: `links[0]` is the root's, and each
position has two more for its children. So threads can grow different branches of one tree with no lock, and the
tree does not depend on who grew what. `finalize` then numbers the nodes.

A `Splitter` finds each split, and Python sees a `Branch` as a dict of its fields.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.treecli.kernel.builder import no_child, yes_child
from cython.cimports.treecli.kernel.monotone import any_value
from cython.cimports.treecli.kernel.scratch import allocate
from cython.cimports.treecli.kernel.search import SplitInfo
from cython.cimports.treecli.kernel.splitter import Splitter
from cython.cimports.treecli.kernel.structs import Branch, Sample, Split

NODE_OVERHEAD = cython.declare(cython.int, 16)  # what a node costs however small it is, in rows


@cython.final
@cython.cclass
class TreeBuilder:
    """One tree while it grows. Its fields are declared in builder.pxd."""

    def __init__(self, targets: cython.const[cython.double][::1], weights: cython.const[cython.double][::1]) -> None:
        """Rows of weight 0 are left out."""
        self.size, self._memory = np.count_nonzero(weights), []
        self.rows = cython.cast(cython.p_int, allocate(self._memory, self.size + 1, cython.sizeof(cython.int)))
        self.samples = cython.cast(cython.pointer[Sample], allocate(self._memory, self.size + 1, cython.sizeof(Sample)))
        self.splits = cython.cast(cython.pointer[Split], allocate(self._memory, self.size, cython.sizeof(Split)))
        self.links = np.zeros(2 * self.size, np.int32)
        kept: cython.Py_ssize_t = 0
        weight: cython.double = 0
        whole: cython.bint = True
        row: cython.Py_ssize_t
        with cython.nogil:
            for row in range(weights.shape[0]):
                self.rows[kept], self.samples[kept] = row, Sample(weights[row], targets[row])
                kept += weights[row] != 0  # or the next row overwrites it, which is quicker than a branch
                weight += weights[row]
                whole &= weights[row] == cython.cast(cython.int, min(weights[row], 1e9))
        self.weight, self.whole_weights = weight, whole and weight < 2**24

    def root(self) -> Any:
        """The branch of all rows."""
        return Branch(start=0, end=self.size, depth=0, link=0, constant=0, range=any_value())

    def grow(self, splitter: Splitter, top: Branch, budget: cython.longlong) -> Any:
        """Grow a branch depth first, Yes before No. Returns the branches still to grow, with the next one last.

        It stops after looking at about `budget` cells, so that the caller can share out the rest, or give up.
        """
        stack = cython.declare(Branch[256])
        stack[0] = top
        height: cython.Py_ssize_t = 1
        columns: cython.longlong = splitter.search.limits.max_features
        branch: cython.pointer[Branch]
        best: cython.pointer[SplitInfo] = cython.address(splitter.search.best)
        position: cython.int
        yes: Branch
        no: Branch
        with cython.nogil:
            while 0 < height < 256 and budget > 0:  # a full stack also hands the rest back
                branch = cython.address(stack[height - 1])
                budget -= (branch.end - branch.start + NODE_OVERHEAD) * columns
                position = self._split(splitter, branch)
                if position:
                    self.links[branch.link] = position
                    yes, no = yes_child(branch, position, best), no_child(branch, position, best)
                    branch[0] = no
                    height += no.end - no.start > 1  # one row is a leaf, with no need of a visit
                    stack[height - 1] = yes
                    height += yes.end - yes.start > 1
                height -= 1
        return [stack[at] for at in range(height)]

    def propose(self, splitter: Splitter, branch: Branch) -> Any:
        """For growing best first: the gain of a branch's split and its two children, or None for a leaf.

        The node stays a leaf until its split is accepted.
        """
        position: cython.int
        with cython.nogil:
            position = self._split(splitter, cython.address(branch))
        if not position:
            return None
        best: cython.pointer[SplitInfo] = cython.address(splitter.search.best)
        gain = best.gain * splitter.search.node.gain_unit
        return gain, yes_child(cython.address(branch), position, best), no_child(cython.address(branch), position, best)

    def impose(self, splitter: Splitter, branch: Branch, is_yes: cython.const[cython.uchar][::1]) -> Any:
        """Split a branch as these marks part the dataset's rows, and return the marked child and the other.

        The splitter must have the one column that can do so. Searching it with the marks for targets then words the
        question just as any other is worded.
        """
        rows: cython.p_int = self.rows + branch.start
        samples: cython.pointer[Sample] = self.samples + branch.start
        memory: list[Any] = []
        marks = cython.cast(cython.pointer[Sample], allocate(memory, branch.end - branch.start, cython.sizeof(Sample)))
        i: cython.Py_ssize_t
        for i in range(branch.end - branch.start):  # with no row so light that rounding could misplace it
            marks[i] = Sample(max(samples[i].weight, 1e-9 * self.weight), is_yes[rows[i]])
        if not splitter.find_split(cython.address(branch), rows, marks):
            raise ValueError("the column cannot part the marked rows from the others")
        position: cython.int = branch.start + splitter.apply_split(rows, samples, self.splits + branch.start)
        self.links[branch.link] = position
        best: cython.pointer[SplitInfo] = cython.address(splitter.search.best)
        yes, no = yes_child(cython.address(branch), position, best), no_child(cython.address(branch), position, best)
        return (yes, no) if is_yes[rows[0]] else (no, yes)

    def accept(self, branch: Branch, no: Branch) -> None:
        self.links[branch.link] = no.start  # the No child starts at the split's position

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _split(self, splitter: Splitter, branch: cython.pointer[Branch]) -> cython.int:
        """Find the best split, part the rows by it and store it. Returns its position, or 0 for a leaf."""
        rows: cython.p_int = self.rows + branch.start
        samples: cython.pointer[Sample] = self.samples + branch.start
        if not splitter.find_split(branch, rows, samples):
            return 0
        return branch.start + splitter.apply_split(rows, samples, self.splits + branch.start)
