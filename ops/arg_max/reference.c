#include "operator/choice.h"
#include "operator/infer.h"
#include "ops/arg_max/arg_max.h"

Search search_of(const Problem *problem) {
    const Tensor *x = problem->in[0];
    int axis = axis_from_front(attrs_int(problem->attrs, "axis"), x->shape.rank);
    return (Search){x, row_grid(&x->shape, axis, axis + 1),
                    attrs_int(problem->attrs, "select_last_index"),
                    strcmp(problem->op->name, "arg_min") == 0 ? -1 : 1};
}

// NaN wins either search.
static int compare(const Search *search, int64_t a, int64_t b) {
    int order = choice_compare(search->x, a, b);
    if (search->sign > 0 || isnan(tensor_get(search->x, order > 0 ? a : b)))
        return order;
    return -order;
}

int64_t search_row(const void *context, int64_t row) {
    const Search *search = context;
    int64_t start = row_start(&search->grid, row), step = search->grid.inner, best = 0;
    for (int64_t i = 1; i < search->grid.length; i++) {
        int order = compare(search, start + i * step, start + best * step);
        if (order > 0 || (order == 0 && search->prefers_last))
            best = i;
    }
    return best;
}

// Rounded operands may make a lesser element equal to the best. Equals stay equal, and in order.
static bool accepts(const void *context, int64_t row, double answer) {
    const Search *search = context;
    if (!(answer >= 0 && answer < (double)search->grid.length))
        return false;
    int64_t start = row_start(&search->grid, row), step = search->grid.inner;
    int64_t given = start + (int64_t)answer * step, best = start + search_row(search, row) * step;
    return choice_compare(search->x, given, best) != 0 &&
           choice_is_tie(search->model, search->x, given, best);
}

// ONNX and PyTorch both say which of equal elements wins, so a tie leaves no choice.
void arg_max_forward(Reference *reference) {
    Search *search = ARENA_NEW(reference->arena, Search, 1);
    *search = search_of(reference->problem);
    search->model = &reference->model;
    bool has_choice = reference->model.declared.operands > 0;
    choice_run(reference, &(ChoiceRule){0, search->grid.length, search_row,
                                        has_choice ? accepts : NULL, search});
}
