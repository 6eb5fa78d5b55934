#include "operator/infer.h"
#include "operator/map.h"
#include "operator/rows.h"
#include "operator/sum.h"
#include "ops/cum_sum/cum_sum.h"

typedef struct Scan {
    RowGrid grid;
    bool is_exclusive, is_reversed;
} Scan;

static int64_t position(const Scan *scan, int64_t step) {
    return scan->is_reversed ? scan->grid.length - 1 - step : step;
}

static void scan_reals(Reference *reference, const Row *row, const void *context) {
    const Scan *scan = context;
    Sum sum = {0};
    for (int64_t step = 0; step < row->length; step++) {
        int64_t i = position(scan, step);
        Sum before = sum;
        sum_add(&sum, row->in[0][i]);
        Estimate y = sum_estimate(reference, scan->is_exclusive ? &before : &sum, 0);
        row->value[i] = y.value;
        row->bound[i] = y.below;
    }
}

static void scan_integers(Reference *reference, const Scan *scan, Dtype type) {
    const Tensor *x = reference->in[0];
    int64_t inner = scan->grid.inner, size = scan->grid.length * inner;
    int64_t *values = REFERENCE_SCRATCH(reference, int64_t, size);
    for (int64_t slab = 0; slab < scan->grid.outer && !reference_expired(reference, size); slab++) {
        dtype_load_integers(x->dtype, x->data, slab * size, size, values);
        for (int64_t column = 0; column < inner; column++) {
            for (int64_t step = 0, sum = 0; step < scan->grid.length; step++) {
                int64_t *value = &values[position(scan, step) * inner + column], before = sum;
                sum = wrapping_add(sum, *value);
                *value = scan->is_exclusive ? before : sum;
            }
        }
        reference_emit_integers(reference, (Tile){0, slab * size, size, .integers = values}, type);
    }
}

// The gradient is the same scan of dy, from the other end.
void cum_sum_reference(Reference *reference) {
    bool backward = reference->problem->backward;
    const Tensor *terms = backward ? reference->dy[0] : reference->in[0];
    int axis = axis_from_front(attrs_int(reference->attrs, "axis"), terms->shape.rank);
    Scan scan = {row_grid(&terms->shape, axis, axis + 1), attrs_int(reference->attrs, "exclusive"),
                 attrs_int(reference->attrs, "reverse") != backward};
    model_store_sums(&reference->model);
    Dtype type = reference_integer_type(reference);
    if (type)
        scan_integers(reference, &scan, type);
    else
        rows_run(reference, &(RowsRule){scan.grid, {terms}, 0, scan_reals, &scan});
}

double cum_sum_scratch(const Problem *problem, int threads) {
    const Tensor *x = problem->in[0];
    int axis = axis_from_front(attrs_int(problem->attrs, "axis"), x->shape.rank);
    RowGrid grid = row_grid(&x->shape, axis, axis + 1);
    return dtype_is_whole(x->dtype) ? sizeof(int64_t) * (double)grid.length * (double)grid.inner
                                    : rows_scratch(grid, 1, threads);
}
