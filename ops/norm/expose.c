// Data for the norms. A row far from zero exposes a variance taken in one pass, a row of small
// variance a misplaced epsilon, and a heavy last element a dropped tail.
#include "operator/rework.h"
#include "ops/norm/norm.h"
#include "tensor/fill.h"

typedef struct RowKind {
    double shift; // shift_of() scales it
    double spread;
    bool has_spike, is_farthest;
} RowKind;

static const RowKind row_kinds[] = {
    {0.0625, 1, true}, {0, 0x1p-8, false}, {1, 1, false, true}, {0, 1, false},
    {0, 4, true},      {0, 0x1p-8, true},  {-1, 1, false},      {0, 0.25, false},
};

static const RowKind *kind_of(const Problem *problem, int64_t row) {
    return &row_kinds[(uint64_t)(problem->first_row + row) % LENGTH(row_kinds)];
}

// Gradients sum over rows, so there one row's wide bound would hide faults in all the others.
// One pass errs by the square of the shift, and the bound grows only with the shift itself. So one
// kind of row is as far out as leaves the type a few bits for the deviations.
static double shift_of(const Problem *problem, const RowKind *kind) {
    int precision = dtype_info(problem->in[NORM_X]->dtype)->precision;
    if (problem->backward)
        return kind->shift * 4;
    if (kind->is_farthest)
        return kind->shift * ldexp(1, MIN(precision - 3, 10));
    return kind->shift * (precision >= FLT_MANT_DIG ? 64 : 16);
}

static void rework_run(Tensor *x, int64_t first, int64_t count, double spread, double shift) {
    double values[TILE_SIZE];
    for (int64_t done = 0; done < count; done += TILE_SIZE) {
        int64_t size = MIN(count - done, TILE_SIZE);
        dtype_load(x->dtype, x->data, first + done, size, values);
        for (int64_t i = 0; i < size; i++)
            values[i] = values[i] * spread + shift;
        dtype_store(x->dtype, x->data, first + done, size, values);
    }
}

static void rework_rows(const Problem *problem, Tensor *x, uint64_t key, Part rows) {
    (void)key;
    Norm norm = norm_of(problem);
    RowGrid grid = norm.grid;
    if (grid.inner == 1)
        grid = (RowGrid){grid.outer, 1, 1, norm.length};
    double spike = lesser(sqrt((double)norm.length) / 2, 128);
    for (int64_t row = rows.first; row < rows.end; row++) {
        const RowKind *kind = kind_of(problem, row);
        int64_t start = row_start(&grid, row), stride = grid.inner * grid.run;
        int64_t last = start + (grid.length - 1) * stride + grid.run - 1;
        if (kind->has_spike)
            tensor_set(x, last, tensor_get(x, last) / 4 + spike);
        for (int64_t i = 0; i < grid.length; i++)
            rework_run(x, start + i * stride, grid.run, kind->spread, shift_of(problem, kind));
    }
}

// Running statistics near the channel's own.
static void rework_statistics(const Problem *problem, int slot, uint64_t key) {
    Tensor *tensor = problem->in[slot];
    for (int64_t i = 0; i < tensor_count(tensor); i++) {
        const RowKind *kind = kind_of(problem, i);
        double mean = shift_of(problem, kind) + kind->spread * tensor_get(tensor, i) / 2;
        double variance = kind->spread * kind->spread * (0.5 + fill_random_unit(key, (uint64_t)i));
        tensor_set(tensor, i, slot == NORM_MEAN ? mean : variance);
    }
}

void norm_expose(const Problem *problem, int slot, uint64_t key) {
    Tensor *tensor = problem->in[slot];
    if (slot >= NORM_MEAN)
        rework_statistics(problem, slot, key);
    else if (slot == NORM_X && tensor->dtype & DTYPES_FLOAT && tensor_count(tensor) > 0)
        rework_items(problem, tensor, key, tensor_count(tensor) / norm_of(problem).length,
                     rework_rows);
}

RowKinds norm_row_kinds(const Problem *problem) {
    const Tensor *x = problem->in[NORM_X];
    bool has_kinds = x->dtype & DTYPES_FLOAT && tensor_count(x) > 0;
    return (RowKinds){has_kinds ? tensor_count(x) / norm_of(problem).length : 0, LENGTH(row_kinds)};
}

// In a shorter row, a count that is off by one is outside the bound on any data.
enum { SHORTEST_COUNTED = 1024 };

static bool suits_count(const Problem *problem, const Domain *domains) {
    const Tensor *x = problem->in[NORM_X];
    const Domain *domain = &domains[NORM_X];
    Norm norm = norm_of(problem);
    bool has_room = domain->high > 0 && (norm.is_centred ? domain->low < 0 : domain->low <= 0);
    return domain->is_drawn && has_room && x->dtype & DTYPES_FLOAT &&
           dtype_info(x->dtype)->size > 1 && tensor_count(x) > 0 && !norm.is_given &&
           norm.length >= SHORTEST_COUNTED;
}

// Zeros add no rounding, so a long row that has only a few other values has the bound of a short
// one. They come in pairs that cancel. A narrow output needs more of them, since it shows the fault
// only where a rounding tips over.
static void rework_for_count(const Problem *problem, const Domain *domains, uint64_t key) {
    Tensor *x = problem->in[NORM_X];
    Norm norm = norm_of(problem);
    const RowGrid *grid = &norm.grid;
    double sign = norm.is_centred ? -1 : 1;
    double peak =
        lesser(lesser(domains[NORM_X].high, 64), norm.is_centred ? -domains[NORM_X].low : INFINITY);
    bool is_narrow = dtype_info(problem->out[0] ? problem->out[0]->dtype : x->dtype)->size < 4;
    int64_t values = is_narrow ? MIN(norm.length / 8, 256) * 2 : 16;
    memset(x->data, 0, tensor_bytes(x));
    for (int64_t row = 0; row < tensor_count(x) / norm.length; row++) {
        for (int64_t i = 0; i < values; i++) {
            int64_t place = norm.length - values + i;
            double size = (1 + fill_random_unit(key, (uint64_t)(row * values + i / 2))) / 2;
            tensor_set(x,
                       row_start(grid, row) + place / grid->run * grid->inner * grid->run +
                           place % grid->run,
                       (i % 2 ? sign : 1) * size * peak);
        }
    }
}

const FurtherRun norm_runs[] = {
    {.data = "rows of mostly zeros, where a wrong count shows",
     .needs_auto = true,
     .suits = suits_count,
     .rework = rework_for_count},
    {0},
};
