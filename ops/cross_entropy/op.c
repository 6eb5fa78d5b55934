#include "operator/indices.h"
#include "operator/infer.h"
#include "operator/rows.h"
#include "ops/cross_entropy/cross_entropy.h"

static bool infer(Inference *call) {
    const Tensor *logits = call->in[LOGITS];
    if (!infer_rank(call, logits, 2))
        return false;
    Shape rows = {1, {logits->shape.sizes[0]}};
    if (!infer_shape(call, call->in[TARGET], rows))
        return false;
    if (logits->shape.sizes[1] == 0)
        return infer_unbuilt(call, "logits", "logits must have at least one column");
    double smoothing = attrs_real(call->attrs, "label_smoothing");
    if (!(smoothing >= 0 && smoothing <= 1))
        return infer_invalid(call, "label_smoothing", "label_smoothing must be from 0 to 1, not %g",
                             smoothing);
    return infer_output(call,
                        attrs_text_is(call->attrs, "reduction", "none") ? &rows : &(Shape){0});
}

static const char *refuse(const Problem *problem, Arena *arena) {
    const Tensor *target = problem->in[TARGET];
    int64_t columns = problem->in[LOGITS]->shape.sizes[1];
    int64_t ignored = attrs_int(problem->attrs, "ignore_index");
    for (int64_t row = 0, rows = tensor_count(target); row < rows; row++) {
        int64_t index = index_at(target, row);
        if (index != ignored && (index < 0 || index >= columns))
            return index_out_of_range(target, row, columns,
                                      "columns of logits, and is not ignore_index", arena);
    }
    return NULL;
}

static double scratch(const Problem *problem, int threads) {
    RowGrid grid = row_grid(&problem->in[LOGITS]->shape, 1, 2);
    return rows_scratch(grid, 1, threads) + 2 * sizeof(Estimate) * (double)grid.outer;
}

static const PortDecl inputs[] = {
    {"logits", "[T, V]", DTYPES_FLOAT},
    {"target", "[T]: each row's right column, or ignore_index", OPSPEC_I64 | OPSPEC_I32,
     OPSPEC_I64},
    {0},
};

static const AttrDecl attrs[] = {
    {"ignore_index", ATTR_INT, "A row with this target has a loss and a gradient of 0", "-100"},
    {"label_smoothing", ATTR_REAL, "The share of the target that is spread over all V columns",
     "0"},
    {"reduction", ATTR_TEXT, "What becomes of the rows' losses; mean counts no ignored row", "mean",
     .choices = "mean sum none"},
    {0},
};

static const Operator cross_entropy = {
    .name = "cross_entropy",
    .summary = "Minus the log_softmax of each row at its target, as in PyTorch",
    .inputs = inputs,
    .outputs =
        (const PortDecl[]){{"y", "The loss: [], or [T] without a reduction", DTYPES_FLOAT}, {0}},
    .attrs = attrs,
    .example = "inputs:\n  logits: {shape: [16, 131]}\n  target: {shape: [16]}\n",
    .may_lose_nan = true,
    .infer = infer,
    .expose = cross_entropy_expose,
    .row_kinds = cross_entropy_row_kinds,
    .further_runs = cross_entropy_runs,
    .refuse_data = refuse,
    .scratch = scratch,
    .forward = cross_entropy_forward,
    .backward = cross_entropy_backward,
};

const Family cross_entropy_family = {&cross_entropy, 1};
