# Twigs: most of a full regression tree's splits are of a few rows. So a node of up to eight is finished in one go.
#
# A set of its rows is a byte, and every set's score is worked out once. Each node below is such a set, and so is the
# Yes side of each cut. A gain is then two look-ups, and no row moves until it has reached its leaf. Nearly nothing
# branches, so the work on several columns overlaps. It is for squared error, on numbers with no gaps.

from libc.limits cimport INT_MAX
from libc.math cimport INFINITY, NAN

from treecli.kernel.builder cimport TreeBuilder, no_link, yes_link
from treecli.kernel.rng cimport draw_below
from treecli.kernel.search cimport Search
from treecli.kernel.splitter cimport Splitter
from treecli.kernel.structs cimport THRESHOLD, Branch, Node, Sample, Split, lowest_bit, take_next

cdef enum:
    TWIG_ROWS = 8
    TWIG_COLUMNS = 64

cdef struct Twig:
    int count
    int rows[TWIG_ROWS]
    Sample samples[TWIG_ROWS]
    double scores[256]  # of each set: its squared residual sum over its weight
    double squares[2][16]  # of each set of the first four rows, and of the last four: its squared residuals
    int cuts[TWIG_COLUMNS][TWIG_ROWS]  # for each column and row, the set with values up to that row's
    int others[TWIG_COLUMNS][TWIG_ROWS]  # and the set with other values

cdef struct Part:  # a node of a twig
    int members
    int start
    int end
    int depth
    Py_ssize_t link

cdef struct Choice:
    int yes  # 0 if there is no split
    int column  # its place among the splitter's


cdef inline Py_ssize_t grow_twig(TreeBuilder tree, Splitter splitter, Branch* stack) noexcept nogil:
    """Finish `stack[0]`, which has just been weighed. Returns how many branches it leaves there instead."""
    cdef Search* s = &splitter.search
    cdef Branch top = stack[0]
    cdef Twig twig
    cdef Part parts[TWIG_ROWS]
    cdef Part part
    cdef Choice choice
    cdef double impurity
    cdef Py_ssize_t i, height = 1
    score_sets(&twig, s, tree.rows + top.start)
    list_sets(&twig, splitter)
    parts[0] = Part((1 << twig.count) - 1, top.start, top.end, top.depth, top.link)
    while height:
        part, choice.yes = parts[height - 1], 0
        if may_split(&twig, s, part):
            impurity = twig.squares[0][part.members & 15] + twig.squares[1][part.members >> 4]
            impurity -= twig.scores[part.members]
            if (impurity < 1e-3 * s.node.impurity) & (part.end - part.start > 2) & (part.depth > top.depth):
                break  # rounding would blur its gains, so it is to be weighed afresh
            choice = choose(&twig, splitter, part, 1e-13 * impurity + 4e-15 * s.node.impurity)
        height -= 1
        if choice.yes:
            height += divide(&twig, tree, splitter.columns[choice.column], choice, parts + height)
        else:
            put_back(&twig, tree, part)
    for i in range(height):
        part = parts[i]
        put_back(&twig, tree, part)
        stack[i] = Branch(part.start, part.end, part.depth, part.link, top.constant, top.range)
    return height

cdef inline int lanes(const Twig* twig) noexcept nogil:
    """Always TWIG_ROWS. The compiler vectorises a loop over so many, where it would unroll one over the constant."""
    return (twig.count + 7) & ~7

cdef inline void score_sets(Twig* twig, Search* s, const int* rows) noexcept nogil:
    cdef double weights[2][16]
    cdef double sums[2][16]
    cdef double weight, amount, square, total
    cdef Py_ssize_t half, row, i, own, count = s.node.rows
    twig.count = count
    for row in range(TWIG_ROWS):
        own = min(row, count - 1)  # any beyond the last are copies, which are in no node
        twig.rows[row], twig.samples[row] = rows[own], s.node.samples[own]
    for half in range(2):
        weights[half][0] = sums[half][0] = twig.squares[half][0] = 0
        for row in range(4):
            own = min(4 * half + row, count - 1)
            weight, amount = s.node.contributions[own].weight, s.node.contributions[own].amount
            square = amount * amount / weight
            for i in range(1 << row):
                weights[half][(1 << row) + i] = weights[half][i] + weight
                sums[half][(1 << row) + i] = sums[half][i] + amount
                twig.squares[half][(1 << row) + i] = twig.squares[half][i] + square
    for half in range(1 << max(count - 4, 0)):
        for i in range(2 * lanes(twig)):
            total = sums[0][i] + sums[1][half]
            twig.scores[16 * half + i] = total * total / (weights[0][i] + weights[1][half])
    twig.scores[0] = -INFINITY  # a cut must leave rows on both sides

cdef inline void list_sets(Twig* twig, Splitter splitter) noexcept nogil:
    cdef int ranks[TWIG_COLUMNS][TWIG_ROWS]
    cdef int feature, row, other, above, below
    cdef Py_ssize_t column
    for column in range(splitter.columns.shape[0]):  # in a loop of their own, so that their cache misses overlap
        feature = splitter.columns[column]
        if splitter.distinct[feature] <= 255:  # the bins are the ranks, and more often in cache
            for row in range(TWIG_ROWS):
                ranks[column][row] = splitter.bins[feature, twig.rows[row]]
        else:
            for row in range(TWIG_ROWS):
                ranks[column][row] = splitter.ranks[feature, twig.rows[row]]
    for column in range(splitter.columns.shape[0]):
        for row in range(lanes(twig)):
            above = below = 0
            for other in range(TWIG_ROWS):
                above |= -<int> (ranks[column][other] > ranks[column][row]) & 1 << other
                below |= -<int> (ranks[column][other] < ranks[column][row]) & 1 << other
            twig.cuts[column][row], twig.others[column][row] = 255 ^ above, above | below

cdef inline bint may_split(const Twig* twig, Search* s, Part part) noexcept nogil:
    if part.end - part.start < s.limits.min_samples_split or part.depth >= s.limits.max_depth:
        return False
    cdef double first = twig.samples[lowest_bit(part.members)].target
    cdef int rest = part.members & (part.members - 1)
    while rest and twig.samples[lowest_bit(rest)].target == first:
        rest &= rest - 1
    return rest

cdef inline Choice choose(const Twig* twig, Splitter splitter, Part part, double tolerance) noexcept nogil:
    """Draw from the columns that vary here. Ties go to the first column and the lowest cut, as in `take_best`."""
    cdef Search* s = &splitter.search
    cdef int varying[TWIG_COLUMNS + 1]
    cdef const int* cuts
    cdef int members = part.members, first = lowest_bit(members), column, cut, yes = 255
    cdef double top, slack, least = 0, to_beat = -INFINITY
    cdef Py_ssize_t at, drawn, count = 0
    for column in range(splitter.columns.shape[0]):
        varying[count] = column
        count += twig.others[column][first] & members != 0
    if not count:
        return Choice(0, 0)
    cdef bint is_pair = part.end - part.start == 2  # which any column parts perfectly
    cdef Py_ssize_t tried = 1 if is_pair else min(count, s.limits.max_features)
    for at in range(tried if s.limits.shuffles_columns else 0):
        drawn = at + draw_below(&s.random_state, count - at)
        varying[at], varying[drawn] = varying[drawn], varying[at]
    if is_pair:
        cuts = twig.cuts[varying[0]]
        return Choice(cuts[first] & cuts[lowest_bit(members & (members - 1))] & members, varying[0])
    for at in range(tried):
        top = top_score(twig, members, twig.cuts[varying[at]])
        slack = 1e-12 * max(top - twig.scores[members], 0.0) + tolerance
        column ^= (column ^ varying[at]) & -<int> (top > to_beat)
        least = top - slack if top > to_beat else least
        to_beat = top + slack if top > to_beat else to_beat
    for at in range(TWIG_ROWS):  # the lowest cut is the smallest set
        cut = twig.cuts[column][at] & members
        yes = min(yes, cut | -<int> (score_of(twig, members, cut) < least) & 255)
    return Choice(yes, column)

cdef inline double top_score(const Twig* twig, int members, const int* cuts) noexcept nogil:
    cdef double even = -INFINITY, odd = -INFINITY
    cdef int row
    for row in range(0, TWIG_ROWS, 2):
        even, odd = max(even, score_of(twig, members, cuts[row])), max(odd, score_of(twig, members, cuts[row + 1]))
    return max(even, odd)

cdef inline double score_of(const Twig* twig, int members, int cut) noexcept nogil:
    cdef size_t yes = <unsigned int> (members & cut)
    return twig.scores[yes] + twig.scores[yes ^ <unsigned int> members]

cdef inline int divide(const Twig* twig, TreeBuilder tree, int feature, Choice choice, Part* parts) noexcept nogil:
    """Store the split of `parts[0]`, and put there those of its sides, No first, that have several rows."""
    cdef const int* cuts = twig.cuts[choice.column]
    cdef Part own = parts[0]
    cdef int no = own.members ^ choice.yes, below = 0, above = INT_MAX, position = own.start, row, key, count
    for row in range(lanes(twig)):  # the highest Yes row and the lowest No row
        key = cuts[row] << 3 | row
        below, above = max(below, key & -(choice.yes >> row & 1)), min(above, key | (~no >> row & 1) << 12)
        position += choice.yes >> row & 1
    cdef int number = take_next(&tree.split_count) + 1
    cdef Node node = Node(NAN, feature, 0, 0, THRESHOLD, 0, 0)
    below, above = below & 7, above & 7
    tree.splits[number], tree.links[own.link] = Split(node, position, twig.rows[below], twig.rows[above]), number
    # Those two are in their places if they are alone, and otherwise will be written over.
    tree.rows[position - 1], tree.samples[position - 1] = twig.rows[below], twig.samples[below]
    tree.rows[position], tree.samples[position] = twig.rows[above], twig.samples[above]
    parts[0] = Part(no, position, own.end, own.depth + 1, no_link(number))
    count = own.end - position > 1
    parts[count] = Part(choice.yes, own.start, position, own.depth + 1, yes_link(number))
    return count + (position - own.start > 1)

cdef inline void put_back(const Twig* twig, TreeBuilder tree, Part part) noexcept nogil:
    cdef int members = part.members, at = part.start
    while members:
        tree.rows[at], tree.samples[at] = twig.rows[lowest_bit(members)], twig.samples[lowest_bit(members)]
        members, at = members & (members - 1), at + 1
