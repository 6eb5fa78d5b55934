#include <math.h>

#include "operator/rows.h"
#include "ops/gather/gather.h"
#include "ops/scatter_elements/scatter_elements.h"
#include "tensor/fill.h"

enum { X, INDICES, UPDATES };

static int64_t common_divisor(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

// Without a reduction, each row of indices walks the axis by a step that repeats no index.
void scatter_elements_expose(const Problem *problem, int slot, uint64_t key) {
    if (slot != INDICES || tensor_count(problem->in[INDICES]) == 0)
        return;
    if (!attrs_text_is(problem->attrs, "reduction", "none")) {
        gather_expose(problem, slot, key);
        return;
    }
    Indexing indexing = indexing_of(problem->attrs, problem->in);
    RowGrid grid = row_grid(&indexing.indices->shape, indexing.axis, indexing.axis + 1);
    uint64_t draws = 0, size = (uint64_t)indexing.size;
    for (int64_t row = 0; row < grid.outer * grid.inner; row++) {
        int64_t index = (int64_t)(fill_random_bits(key, draws++) % size);
        int64_t step = (int64_t)(fill_random_bits(key, draws++) % size);
        while (common_divisor(step, indexing.size) != 1)
            step++;
        for (int64_t i = 0; i < grid.length; i++, index = (index + step) % indexing.size)
            indexing_set(&indexing, row_start(&grid, row) + i * grid.inner, index,
                         fill_random_bits(key, draws++));
    }
}

static bool suits_nan(const Problem *problem, const Domain *domains) {
    bool compares = attrs_text_is(problem->attrs, "reduction", "max") ||
                    attrs_text_is(problem->attrs, "reduction", "min");
    return compares && !problem->backward && problem->out[0]->dtype == problem->in[X]->dtype &&
           (input_takes_nan(problem, domains, X) || input_takes_nan(problem, domains, UPDATES));
}

// A comparison keeps the NaN of one of its sides, so both get some.
static void rework_with_nan(const Problem *problem, const Domain *domains, uint64_t key) {
    for (int slot = X; slot <= UPDATES; slot += UPDATES - X) {
        Tensor *tensor = problem->in[slot];
        int64_t count = input_takes_nan(problem, domains, slot) ? tensor_count(tensor) : 0;
        for (int64_t i = (int64_t)((key + (uint64_t)slot) % 5); i < count; i += 5)
            tensor_set(tensor, i, NAN);
    }
}

const FurtherRun scatter_elements_runs[] = {
    {"nan", "NaN in the data", .is_special = true, .suits = suits_nan, .rework = rework_with_nan},
    {0},
};
