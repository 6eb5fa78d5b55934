#include "operator/operator.h"

#include <stdlib.h>

bool infer_invalid(Inference *call, const char *culprit, const char *format, ...) {
    call->culprit = culprit;
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&call->why, format, arguments);
    va_end(arguments);
    return false;
}

static const Family *const *families;

void operators_register(const Family *const *list) {
    families = list;
}

const Operator *operator_at(int index) {
    for (const Family *const *family = families; *family; family++) {
        if (index < (*family)->count)
            return &(*family)->operators[index];
        index -= (*family)->count;
    }
    return NULL;
}

const Operator *operator_find(const char *name) {
    for (const Family *const *family = families; *family; family++)
        for (int i = 0; i < (*family)->count; i++)
            if (strcmp((*family)->operators[i].name, name) == 0)
                return &(*family)->operators[i];
    return NULL;
}

const char *problem_data_fault(const Problem *problem, Arena *arena) {
    const Operator *op = problem->op;
    const char *why = op->refuse_data ? op->refuse_data(problem, arena) : NULL;
    return why ? arena_format(arena, "%s: %s", op->name, why) : NULL;
}

bool port_has_gradient(const PortDecl *port, Dtype dtype) {
    return (dtype & (DTYPES_FLOAT | DTYPES_COMPLEX)) && !port->sparse && !port->no_gradient;
}

Attr attr_default(Arena *arena, const AttrDecl *decl) {
    if (decl->type == ATTR_TEXT || decl->type == ATTR_DTYPE)
        return (Attr){.name = decl->name, .kind = OPSPEC_ATTR_TEXT, .text = decl->fallback};
    if (decl->type == ATTR_REAL)
        return attr_of_reals(arena, decl->name, &(double){strtod(decl->fallback, NULL)}, 1, false);
    int64_t value = strcmp(decl->fallback, "true") == 0 ? 1 : strtoll(decl->fallback, NULL, 10);
    return attr_of_ints(arena, decl->name, &value, 1, false);
}

bool operator_is_custom(const Operator *op) {
    return strncmp(op->name, CUSTOM_PREFIX, strlen(CUSTOM_PREFIX)) == 0;
}

const char *operator_kernel_name(const Operator *op) {
    return op->name + (operator_is_custom(op) ? strlen(CUSTOM_PREFIX) : 0);
}

const Tensor *problem_result(const Problem *problem) {
    return problem->backward ? problem->dy[0] : problem->out[0];
}

double problem_product_operations(const Problem *problem, double products) {
    int passes = problem->backward ? (problem->out[0] != NULL) + (problem->out[1] != NULL) : 1;
    return 2 * products * passes;
}
