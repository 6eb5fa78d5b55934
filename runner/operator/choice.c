#include "operator/choice.h"

void choice_run_part(Reference *reference, Part scalars, const void *context) {
    const ChoiceRule *rule = context;
    for (int64_t i = scalars.first; i < scalars.end && !reference_expired(reference, rule->work);
         i++) {
        int64_t answer = rule->choose(rule->context, i);
        Tile tile = {rule->output,
                     i,
                     1,
                     .integers = &answer,
                     .accepts = rule->accepts,
                     .context = rule->context};
        reference_emit_integers(reference, tile, OPSPEC_I64);
    }
}

void choice_run(Reference *reference, const ChoiceRule *rule) {
    reference_split(reference, tensor_count(reference->out[rule->output]), rule->work,
                    choice_run_part, rule);
}

static int compare_integers(const Tensor *tensor, int64_t a, int64_t b) {
    int64_t x, y;
    dtype_load_integers(tensor->dtype, tensor->data, a, 1, &x);
    dtype_load_integers(tensor->dtype, tensor->data, b, 1, &y);
    if (tensor->dtype == OPSPEC_U64)
        return ((uint64_t)x > (uint64_t)y) - ((uint64_t)x < (uint64_t)y);
    return (x > y) - (x < y);
}

int choice_compare(const Tensor *tensor, int64_t a, int64_t b) {
    if (dtype_is_whole(tensor->dtype))
        return compare_integers(tensor, a, b);
    double x = tensor_get(tensor, a), y = tensor_get(tensor, b);
    if (isnan(x) || isnan(y))
        return (isnan(x) != 0) - (isnan(y) != 0);
    return (x > y) - (x < y);
}

bool choice_is_tie(const Model *model, const Tensor *tensor, int64_t a, int64_t b) {
    double x = tensor_get(tensor, a), y = tensor_get(tensor, b);
    return choice_compare(tensor, a, b) == 0 ||
           fabs(x - y) < model->declared.operands * (fabs(x) + fabs(y));
}
