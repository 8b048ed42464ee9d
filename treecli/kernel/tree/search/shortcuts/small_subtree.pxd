# Small subtrees: most of a full regression tree's nodes have a few rows, so one of up to eight is grown whole.
#
# A set of its rows is a byte, and every set's score is worked out once. Each node below is such a set, and so is the
# Yes side of each cut. A gain is then two look-ups, and no row moves until it has reached its leaf. Nearly nothing
# branches, so the work on several columns overlaps. It is for squared error, on numbers with no gaps.

from libc.limits cimport INT_MAX
from libc.math cimport INFINITY, NAN

from treecli.kernel.tree.builder cimport TreeBuilder, no_link, yes_link
from treecli.kernel.common.rng cimport draw_below
from treecli.kernel.common.search cimport Search
from treecli.kernel.tree.splitter cimport Splitter
from treecli.kernel.common.structs cimport THRESHOLD, Branch, Node, Sample, Split, lowest_bit, take_next

cdef enum:
    SUBTREE_ROWS = 8
    SUBTREE_COLUMNS = 64

cdef struct SmallSubtree:
    int count
    int rows[SUBTREE_ROWS]
    Sample samples[SUBTREE_ROWS]
    double scores[256]  # of each set: its squared residual sum over its weight
    double squares[2][16]  # of each set of the first four rows, and of the last four: its squared residuals
    int cuts[SUBTREE_COLUMNS][SUBTREE_ROWS]  # for each column and row, the set with values up to that row's
    int others[SUBTREE_COLUMNS][SUBTREE_ROWS]  # and the set with other values

cdef struct SubtreeNode:  # a node of a small subtree
    int members
    int start
    int end
    int depth
    Py_ssize_t link

cdef struct SubtreeSplit:
    int yes  # 0 if there is no split
    int column  # its place among the splitter's


cdef inline Py_ssize_t grow_small_subtree(TreeBuilder tree, Splitter splitter, Branch* stack) noexcept nogil:
    """Finish `stack[0]`, which `init_node` has just set up. Returns how many branches it leaves there instead."""
    cdef Search* s = &splitter.search
    cdef Branch top = stack[0]
    cdef SmallSubtree subtree
    cdef SubtreeNode parts[SUBTREE_ROWS]
    cdef SubtreeNode part
    cdef SubtreeSplit choice
    cdef double impurity
    cdef Py_ssize_t i, height = 1
    score_sets(&subtree, s, tree.rows + top.start)
    list_sets(&subtree, splitter)
    parts[0] = SubtreeNode((1 << subtree.count) - 1, top.start, top.end, top.depth, top.link)
    while height:
        part, choice.yes = parts[height - 1], 0
        if may_split(&subtree, s, part):
            impurity = subtree.squares[0][part.members & 15] + subtree.squares[1][part.members >> 4]
            impurity -= subtree.scores[part.members]
            if (impurity < 1e-3 * s.node.impurity) & (part.end - part.start > 2) & (part.depth > top.depth):
                break  # rounding would blur its gains, so it is to be totalled afresh
            choice = choose(&subtree, splitter, part, 1e-13 * impurity + 4e-15 * s.node.impurity)
        height -= 1
        if choice.yes:
            height += divide(&subtree, tree, splitter.columns[choice.column], choice, parts + height)
        else:
            put_back(&subtree, tree, part)
    for i in range(height):
        part = parts[i]
        put_back(&subtree, tree, part)
        stack[i] = Branch(part.start, part.end, part.depth, part.link, top.constant, top.range)
    return height

cdef inline int lanes(const SmallSubtree* subtree) noexcept nogil:
    """Always SUBTREE_ROWS. The compiler vectorises a loop over this, where it would unroll one over the constant."""
    return (subtree.count + 7) & ~7

cdef inline void score_sets(SmallSubtree* subtree, Search* s, const int* rows) noexcept nogil:
    cdef double weights[2][16]
    cdef double sums[2][16]
    cdef double weight, amount, square, total
    cdef Py_ssize_t half, row, i, own, count = s.node.rows
    subtree.count = count
    for row in range(SUBTREE_ROWS):
        own = min(row, count - 1)  # any beyond the last are copies, which are in no node
        subtree.rows[row], subtree.samples[row] = rows[own], s.node.samples[own]
    for half in range(2):
        weights[half][0] = sums[half][0] = subtree.squares[half][0] = 0
        for row in range(4):
            own = min(4 * half + row, count - 1)
            weight, amount = s.node.contributions[own].weight, s.node.contributions[own].amount
            square = amount * amount / weight
            for i in range(1 << row):
                weights[half][(1 << row) + i] = weights[half][i] + weight
                sums[half][(1 << row) + i] = sums[half][i] + amount
                subtree.squares[half][(1 << row) + i] = subtree.squares[half][i] + square
    for half in range(1 << max(count - 4, 0)):
        for i in range(2 * lanes(subtree)):
            total = sums[0][i] + sums[1][half]
            subtree.scores[16 * half + i] = total * total / (weights[0][i] + weights[1][half])
    subtree.scores[0] = -INFINITY  # a cut must leave rows on both sides

cdef inline void list_sets(SmallSubtree* subtree, Splitter splitter) noexcept nogil:
    cdef int ranks[SUBTREE_COLUMNS][SUBTREE_ROWS]
    cdef int feature, row, other, above, below
    cdef Py_ssize_t column
    for column in range(splitter.columns.shape[0]):  # in a loop of their own, so that their cache misses overlap
        feature = splitter.columns[column]
        if splitter.distinct[feature] <= 255:  # the bins are the ranks, and more often in cache
            for row in range(SUBTREE_ROWS):
                ranks[column][row] = splitter.bins[feature, subtree.rows[row]]
        else:
            for row in range(SUBTREE_ROWS):
                ranks[column][row] = splitter.ranks[feature, subtree.rows[row]]
    for column in range(splitter.columns.shape[0]):
        for row in range(lanes(subtree)):
            above = below = 0
            for other in range(SUBTREE_ROWS):
                above |= -<int> (ranks[column][other] > ranks[column][row]) & 1 << other
                below |= -<int> (ranks[column][other] < ranks[column][row]) & 1 << other
            subtree.cuts[column][row], subtree.others[column][row] = 255 ^ above, above | below

cdef inline bint may_split(const SmallSubtree* subtree, Search* s, SubtreeNode part) noexcept nogil:
    if part.end - part.start < s.limits.min_samples_split or part.depth >= s.limits.max_depth:
        return False
    cdef double first = subtree.samples[lowest_bit(part.members)].target
    cdef int rest = part.members & (part.members - 1)
    while rest and subtree.samples[lowest_bit(rest)].target == first:
        rest &= rest - 1
    return rest

cdef inline SubtreeSplit choose(const SmallSubtree* subtree, Splitter splitter, SubtreeNode part, double tolerance) noexcept nogil:
    """Draw from the columns that vary here. Ties go to the first column and the lowest cut, as in `take_best`."""
    cdef Search* s = &splitter.search
    cdef int varying[SUBTREE_COLUMNS + 1]
    cdef const int* cuts
    cdef int members = part.members, first = lowest_bit(members), column, cut, yes = 255
    cdef double top, slack, least = 0, to_beat = -INFINITY
    cdef Py_ssize_t at, drawn, count = 0
    for column in range(splitter.columns.shape[0]):
        varying[count] = column
        count += subtree.others[column][first] & members != 0
    if not count:
        return SubtreeSplit(0, 0)
    cdef bint is_pair = part.end - part.start == 2  # which any column parts perfectly
    cdef Py_ssize_t tried = 1 if is_pair else min(count, s.limits.max_features)
    for at in range(tried if s.limits.shuffles_columns else 0):
        drawn = at + draw_below(&s.random_state, count - at)
        varying[at], varying[drawn] = varying[drawn], varying[at]
    if is_pair:
        cuts = subtree.cuts[varying[0]]
        return SubtreeSplit(cuts[first] & cuts[lowest_bit(members & (members - 1))] & members, varying[0])
    for at in range(tried):
        top = top_score(subtree, members, subtree.cuts[varying[at]])
        slack = 1e-12 * max(top - subtree.scores[members], 0.0) + tolerance
        column ^= (column ^ varying[at]) & -<int> (top > to_beat)
        least = top - slack if top > to_beat else least
        to_beat = top + slack if top > to_beat else to_beat
    for at in range(SUBTREE_ROWS):  # the lowest cut is the smallest set
        cut = subtree.cuts[column][at] & members
        yes = min(yes, cut | -<int> (score_of(subtree, members, cut) < least) & 255)
    return SubtreeSplit(yes, column)

cdef inline double top_score(const SmallSubtree* subtree, int members, const int* cuts) noexcept nogil:
    cdef double even = -INFINITY, odd = -INFINITY
    cdef int row
    for row in range(0, SUBTREE_ROWS, 2):
        even, odd = max(even, score_of(subtree, members, cuts[row])), max(odd, score_of(subtree, members, cuts[row + 1]))
    return max(even, odd)

cdef inline double score_of(const SmallSubtree* subtree, int members, int cut) noexcept nogil:
    cdef size_t yes = <unsigned int> (members & cut)
    return subtree.scores[yes] + subtree.scores[yes ^ <unsigned int> members]

cdef inline int divide(const SmallSubtree* subtree, TreeBuilder tree, int feature, SubtreeSplit choice, SubtreeNode* parts) noexcept nogil:
    """Store the split of `parts[0]`, and put there those of its sides, No first, that have several rows."""
    cdef const int* cuts = subtree.cuts[choice.column]
    cdef SubtreeNode own = parts[0]
    cdef int no = own.members ^ choice.yes, below = 0, above = INT_MAX, position = own.start, row, key, count
    for row in range(lanes(subtree)):  # the highest Yes row and the lowest No row
        key = cuts[row] << 3 | row
        below, above = max(below, key & -(choice.yes >> row & 1)), min(above, key | (~no >> row & 1) << 12)
        position += choice.yes >> row & 1
    cdef int number = take_next(&tree.split_count) + 1
    cdef Node node = Node(NAN, feature, 0, 0, THRESHOLD, 0, 0)
    below, above = below & 7, above & 7
    tree.splits[number], tree.links[own.link] = Split(node, position, subtree.rows[below], subtree.rows[above]), number
    # Those two are in their places if they are alone, and otherwise will be written over.
    tree.rows[position - 1], tree.samples[position - 1] = subtree.rows[below], subtree.samples[below]
    tree.rows[position], tree.samples[position] = subtree.rows[above], subtree.samples[above]
    parts[0] = SubtreeNode(no, position, own.end, own.depth + 1, no_link(number))
    count = own.end - position > 1
    parts[count] = SubtreeNode(choice.yes, own.start, position, own.depth + 1, yes_link(number))
    return count + (position - own.start > 1)

cdef inline void put_back(const SmallSubtree* subtree, TreeBuilder tree, SubtreeNode part) noexcept nogil:
    cdef int members = part.members, at = part.start
    while members:
        tree.rows[at], tree.samples[at] = subtree.rows[lowest_bit(members)], subtree.samples[lowest_bit(members)]
        members, at = members & (members - 1), at + 1
