#include "operator/rework.h"
#include "ops/arg_max/arg_max.h"
#include "tensor/fill.h"

static void shift_row(Tensor *x, const RowGrid *grid, int64_t start, double shift) {
    for (int64_t i = 0, at = start; i < grid->length; i++, at += grid->inner)
        tensor_set(x, at, tensor_get(x, at) + shift);
}

static void banish_row(Tensor *x, const RowGrid *grid, int64_t start, double remote) {
    for (int64_t i = 0, at = start; i < grid->length; i++, at += grid->inner)
        tensor_set(x, at, made_remote(tensor_get(x, at), remote));
}

// Puts at both ends the value that is one step worse than the best.
static void add_runners_up(const Search *search, Tensor *x, int64_t row) {
    const RowGrid *grid = &search->grid;
    int64_t start = row_start(grid, row), best = search_row(search, row);
    double value = tensor_get(x, start + best * grid->inner);
    for (int64_t end = 0; end < grid->length; end += MAX(grid->length - 1, 1))
        if (end != best && !dtype_is_whole(x->dtype))
            tensor_set(x, start + end * grid->inner,
                       value - search->sign * dtype_spacing(x->dtype, value));
}

// Repeats the best value at a few places, so that it meets itself in other lanes and blocks.
static void add_equals(const Search *search, Tensor *x, int64_t row, uint64_t key) {
    enum { COPIES = 4 };
    const RowGrid *grid = &search->grid;
    int64_t start = row_start(grid, row);
    double best = tensor_get(x, start + search_row(search, row) * grid->inner);
    for (int64_t i = 0; i < MIN(COPIES, DIVIDE_UP(grid->length, 2)); i++) {
        uint64_t dice = fill_random_bits(key, (uint64_t)(1 + row * COPIES + i));
        tensor_set(x, start + (int64_t)(dice % (uint64_t)grid->length) * grid->inner, best);
    }
}

// A long row seldom has its greatest element at either end, below zero, or twice. Of every four
// rows, one has it last, one has it first, one is all negative, and one has a close finish. For
// arg_min it is the other way up. The negative row has ties, and so has the end that wins them.
static void expose_rows(const Problem *problem, Tensor *x, uint64_t key, Part rows) {
    Search search = search_of(problem);
    const RowGrid *grid = &search.grid;
    double remote = remote_magnitude(problem, x);
    int64_t turn = (int64_t)(fill_random_bits(key, 0) % 4);
    for (int64_t row = rows.first; row < rows.end; row++) {
        int64_t number = row + problem->first_row, kind = (number + turn) % 4,
                start = row_start(grid, row);
        if (kind == 3) {
            add_runners_up(&search, x, row);
            continue;
        }
        if (x->dtype & DTYPES_UNSIGNED && search.sign < 0)
            shift_row(x, grid, start, 2); // makes room below the least
        double past = tensor_get(x, start + search_row(&search, row) * grid->inner) + search.sign;
        if (kind < 2)
            tensor_set(x, start + (kind == 0 ? grid->length - 1 : 0) * grid->inner, past);
        else if (remote > 0 && number / 4 % 2 == 0)
            banish_row(x, grid, start, -search.sign * remote);
        else if (!(x->dtype & DTYPES_UNSIGNED))
            shift_row(x, grid, start, -past);
        if (kind == 2 || kind == !search.prefers_last)
            add_equals(&search, x, row, key);
    }
}

RowKinds arg_max_row_kinds(const Problem *problem) {
    RowGrid grid = search_of(problem).grid;
    return (RowKinds){grid.outer * grid.inner, 4};
}

void arg_max_expose(const Problem *problem, int slot, uint64_t key) {
    RowGrid grid = search_of(problem).grid;
    rework_items(problem, problem->in[slot], key, grid.outer * grid.inner, expose_rows);
}
