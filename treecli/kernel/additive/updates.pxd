# What a term's histogram says that its table should gain. common/dtypes.py describes `TableShape` to Python.

from treecli.kernel.boosting.structs cimport Derivatives

cdef enum:
    WORK_A_CELL = 7  # the doubles of workspace that these functions may use

cdef struct TableShape:
    int start  # of its cells among all the tables'
    int height
    int width  # 1 unless it is a pair's
    int unordered  # so many leading cells have no neighbours: missing values, or all of a column's categories
    int direction

cdef struct UpdateParams:  # learn/additive/draft.py says what each means
    double rate
    double l2
    double doubt
    double cell_l2
    double cell_doubt
    double word_l2
    double word_doubt
    double max_step
    bint takes_jumps
    bint sharpens

cdef struct Pace:
    double rate  # in this round
    double noise  # what a cut at random gains on average

cdef double cell_update(Derivatives sums, Pace pace, double l2, double doubt) noexcept nogil
cdef void write_updates(
    TableShape shape,
    const Derivatives* sums,
    const double* positions,
    const UpdateParams* params,
    Pace pace,
    double* updates,
    double* work,
) noexcept nogil
cdef double best_quadrants(const Derivatives* sums, int height, int width, double l2, double* work) noexcept nogil
cdef void drop_blocked(Derivatives* sums, const double* effects, int count, int direction, double* work) noexcept nogil
cdef void make_monotone(double* values, const Derivatives* sums, int count, int direction, double* work) noexcept nogil
