#include "operator/rows.h"

#include "operator/split.h"

// Rows that lie side by side are read and written together, as a slab of [length, width, run].
enum { SLAB_WIDTH = 256, SLAB_ELEMENTS = 1 << 18 };
enum { VALUE = ROWS_MAX_INPUTS, BOUND, ABOVE, ARRAYS };

typedef struct Slab {
    int64_t first_row, width;
    int input_count;
    double *arrays[ARRAYS];
    double *row[ARRAYS]; // one row of each; the arrays themselves if a slab is one row
    double *scratch;
    Estimate *summaries[ROWS_MAX_SUMMARIES]; // of all rows; NULL if absent
} Slab;

// The slab's place in the tensor.
typedef struct Pieces {
    int64_t start, stride, count, size;
} Pieces;

static Pieces pieces_of(const RowGrid *grid, const Slab *slab) {
    int64_t start = row_start(grid, slab->first_row), size = slab->width * grid->run;
    return slab->width == grid->inner
               ? (Pieces){start, 0, 1, grid->length * size}
               : (Pieces){start, grid->inner * grid->run, grid->length, size};
}

// The strides count runs.
static void copy_row(const RowGrid *grid, double *to, int64_t to_stride, const double *from,
                     int64_t from_stride) {
    int64_t run = grid->run;
    for (int64_t i = 0; run == 1 && i < grid->length; i++)
        to[i * to_stride] = from[i * from_stride];
    for (int64_t i = 0; run > 1 && i < grid->length; i++)
        memcpy(to + i * to_stride * run, from + i * from_stride * run, (size_t)run * sizeof *to);
}

static void compute_row(Reference *reference, const RowsRule *rule, const Slab *slab,
                        int64_t column) {
    const RowGrid *grid = &rule->grid;
    Estimate summaries[ROWS_MAX_SUMMARIES];
    Row row = {slab->first_row + column,  grid->length * grid->run,  .value = slab->row[VALUE],
               .bound = slab->row[BOUND], .above = slab->row[ABOVE], .summaries = summaries,
               .scratch = slab->scratch};
    bool is_strided = slab->row[VALUE] != slab->arrays[VALUE];
    for (int i = 0; i < slab->input_count; i++) {
        if (is_strided)
            copy_row(grid, slab->row[i], 1, slab->arrays[i] + column * grid->run, slab->width);
        row.in[i] = slab->row[i];
    }
    rule->compute(reference, &row, rule->context);
    for (int i = VALUE; is_strided && i < ABOVE + rule->has_above; i++)
        copy_row(grid, slab->arrays[i] + column * grid->run, slab->width, slab->row[i], 1);
    for (int i = 0; i < rule->summary_count; i++)
        if (slab->summaries[i])
            slab->summaries[i][row.index] = summaries[i];
}

static void run_slab(Reference *reference, const RowsRule *rule, const Slab *slab) {
    Pieces pieces = pieces_of(&rule->grid, slab);
    for (int i = 0; i < slab->input_count; i++)
        for (int64_t piece = 0; piece < pieces.count; piece++)
            dtype_load(rule->inputs[i]->dtype, rule->inputs[i]->data,
                       pieces.start + piece * pieces.stride, pieces.size,
                       slab->arrays[i] + piece * pieces.size);
    for (int64_t column = 0; column < slab->width; column++)
        compute_row(reference, rule, slab, column);
    for (int64_t piece = 0; reference->out[rule->output] && piece < pieces.count; piece++) {
        const double *bound = slab->arrays[BOUND] + piece * pieces.size;
        const double *above = rule->has_above ? slab->arrays[ABOVE] + piece * pieces.size : bound;
        reference_emit(reference,
                       (Tile){rule->output, pieces.start + piece * pieces.stride, pieces.size,
                              slab->arrays[VALUE] + piece * pieces.size, bound, above});
    }
}

typedef struct Slabs {
    const RowsRule *rule;
    Slab blank;
    int64_t widest, across; // the rows of a slab, and the slabs of one outer index
} Slabs;

static void run_part(Reference *reference, Part part, const void *context) {
    const Slabs *slabs = context;
    const RowGrid *grid = &slabs->rule->grid;
    int64_t length = grid->length * grid->run, widest = slabs->widest;
    Slab slab = slabs->blank;
    for (int i = 0; i < ABOVE + slabs->rule->has_above; i++) {
        if (i >= slab.input_count && i < VALUE)
            continue;
        slab.arrays[i] = REFERENCE_SCRATCH(reference, double, (length * widest));
        slab.row[i] = widest > 1 ? REFERENCE_SCRATCH(reference, double, length) : slab.arrays[i];
    }
    slab.scratch = REFERENCE_SCRATCH(reference, double, (length * slabs->rule->scratch_rows));
    for (int64_t number = part.first; number < part.end; number++) {
        int64_t column = number % slabs->across * widest;
        slab.first_row = number / slabs->across * grid->inner + column;
        slab.width = MIN(widest, grid->inner - column);
        if (reference_expired(reference, length * slab.width))
            return;
        run_slab(reference, slabs->rule, &slab);
    }
}

static void run_slabs(Reference *reference, const RowsRule *rule, Slab blank) {
    const RowGrid *grid = &rule->grid;
    int64_t length = grid->length * grid->run;
    int64_t widest = MAX(MIN(MIN(grid->inner, SLAB_WIDTH / grid->run), SLAB_ELEMENTS / length), 1);
    while (blank.input_count < ROWS_MAX_INPUTS && rule->inputs[blank.input_count])
        blank.input_count++;
    Slabs slabs = {rule, blank, widest, DIVIDE_UP(grid->inner, widest)};
    reference_split(reference, grid->outer * slabs.across, length * widest, run_part, &slabs);
}

void rows_run(Reference *reference, const RowsRule *rule) {
    int64_t rows = rule->grid.outer * rule->grid.inner;
    bool is_empty = rows == 0 || rule->grid.length == 0 || rule->grid.run == 0;
    Slab slab = {0};
    for (int i = 0; i < rule->summary_count; i++)
        if (reference->out[rule->output + 1 + i])
            slab.summaries[i] = REFERENCE_SCRATCH(reference, Estimate, rows);
    if (!is_empty)
        run_slabs(reference, rule, slab);
    for (int i = 0; i < rule->summary_count && !reference->has_expired; i++)
        for (int64_t row = 0; slab.summaries[i] && row < rows; row++)
            reference_put(reference, rule->output + 1 + i, row,
                          is_empty ? within(NAN, UNKNOWN) : slab.summaries[i][row]);
}

double rows_scratch(RowGrid grid, int arrays, int threads) {
    double rows = (double)grid.outer * (double)grid.inner;
    double length = (double)grid.length * (double)grid.run;
    return sizeof(double) * length * (arrays + ABOVE - VALUE) * MIN(rows, threads);
}
