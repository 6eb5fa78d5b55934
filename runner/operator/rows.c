#include "operator/rows.h"

// Rows that lie side by side are read and written together, as a slab of [length, width].
enum { SLAB_WIDTH = 256, SLAB_ELEMENTS = 1 << 18 };
enum { VALUE = ROWS_MAX_INPUTS, BOUND, ARRAYS };

typedef struct Slab {
    int64_t first_row, width;
    int input_count;
    double *arrays[ARRAYS];
    double *row[ARRAYS]; // one row of each; the arrays themselves if rows are contiguous
} Slab;

// The slab's place in the tensor: runs that start `inner` apart.
typedef struct Runs {
    int64_t start, count, size;
} Runs;

static Runs runs_of(const RowGrid *grid, const Slab *slab) {
    int64_t start = row_start(grid, slab->first_row);
    return slab->width == grid->inner ? (Runs){start, 1, grid->length * slab->width}
                                      : (Runs){start, grid->length, slab->width};
}

static void copy_strided(double *to, int64_t to_stride, const double *from, int64_t from_stride,
                         int64_t count) {
    for (int64_t i = 0; i < count; i++)
        to[i * to_stride] = from[i * from_stride];
}

static void compute_row(Reference *reference, const RowsRule *rule, const Slab *slab,
                        int64_t column) {
    Row row = {slab->first_row + column, rule->grid.length, .value = slab->row[VALUE],
               .bound = slab->row[BOUND]};
    bool is_strided = rule->grid.inner > 1;
    for (int i = 0; i < slab->input_count; i++) {
        if (is_strided)
            copy_strided(slab->row[i], 1, slab->arrays[i] + column, slab->width, row.length);
        row.in[i] = slab->row[i];
    }
    rule->compute(reference, &row, rule->context);
    for (int i = VALUE; is_strided && i < ARRAYS; i++)
        copy_strided(slab->arrays[i] + column, slab->width, slab->row[i], 1, row.length);
}

static void run_slab(Reference *reference, const RowsRule *rule, const Slab *slab) {
    Runs runs = runs_of(&rule->grid, slab);
    for (int i = 0; i < slab->input_count; i++)
        for (int64_t run = 0; run < runs.count; run++)
            dtype_load(rule->inputs[i]->dtype, rule->inputs[i]->data,
                       runs.start + run * rule->grid.inner, runs.size,
                       slab->arrays[i] + run * runs.size);
    for (int64_t column = 0; column < slab->width; column++)
        compute_row(reference, rule, slab, column);
    for (int64_t run = 0; run < runs.count; run++) {
        const double *bound = slab->arrays[BOUND] + run * runs.size;
        reference_emit(reference,
                       (Tile){rule->output, runs.start + run * rule->grid.inner, runs.size,
                              slab->arrays[VALUE] + run * runs.size, bound, bound});
    }
}

void rows_run(Reference *reference, const RowsRule *rule) {
    const RowGrid *grid = &rule->grid;
    if (grid->length == 0)
        return;
    int64_t widest = MIN(MIN(grid->inner, SLAB_WIDTH), MAX(SLAB_ELEMENTS / grid->length, 1));
    Slab slab = {0};
    while (slab.input_count < ROWS_MAX_INPUTS && rule->inputs[slab.input_count])
        slab.input_count++;
    for (int i = 0; i < ARRAYS; i++) {
        if (i >= slab.input_count && i < VALUE)
            continue;
        slab.arrays[i] = REFERENCE_SCRATCH(reference, double, grid->length *widest);
        slab.row[i] =
            grid->inner > 1 ? REFERENCE_SCRATCH(reference, double, grid->length) : slab.arrays[i];
    }
    for (; slab.first_row < grid->outer * grid->inner; slab.first_row += slab.width) {
        slab.width = MIN(widest, grid->inner - slab.first_row % grid->inner);
        if (reference_expired(reference, grid->length * slab.width))
            return;
        run_slab(reference, rule, &slab);
    }
}
