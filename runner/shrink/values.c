// Makes values plainer: zeros where they do not matter, and few digits where they do.
#include <math.h>

#include "shrink/passes.h"

// Runs of values are halved only down to this share of a tensor, to bound the tries.
enum { MOST_RUNS = 64 };

static double to_zero(__attribute__((unused)) double value) {
    return 0;
}

static double to_whole(double value) {
    return rint(value) + 0.0;
}

static double to_eighths(double value) {
    return fabs(value) < 0x1p40 ? rint(value * 8) / 8 + 0.0 : value;
}

static double to_two_digits(double value) {
    if (value == 0 || !isfinite(value))
        return value;
    double unit = pow(10, floor(log10(fabs(value))) - 1);
    return unit > 0 ? rint(value / unit) * unit : value;
}

typedef struct Span {
    int tensor;
    int64_t first, count; // scalars
} Span;

typedef enum Effect { EFFECT_NONE, EFFECT_KEPT, EFFECT_LOST } Effect;

static bool must_stay_nonzero(const Repro *repro, const ReproTensor *tensor) {
    if (tensor->role != ROLE_INPUT)
        return false;
    for (const PortDecl *port = repro->op->inputs; port->name; port++)
        if (port->nonzero && strcmp(port->name, tensor->tensor.name) == 0)
            return true;
    return false;
}

static Effect try_span(Shrinker *shrinker, Span span, double (*simplify)(double)) {
    Edit edit = shrinker_edit(shrinker);
    Tensor *tensor = &edit.repro.tensors[span.tensor].tensor;
    const void *before = tensor->data;
    tensor->data = arena_copy(&shrinker->scratch, before, tensor_bytes(tensor));
    bool nonzero = must_stay_nonzero(&edit.repro, &edit.repro.tensors[span.tensor]);
    for (int64_t i = span.first; i < span.first + span.count; i++) {
        double plainer = simplify(tensor_get(tensor, i));
        if ((dtype_info(tensor->dtype)->precision || simplify == to_zero) &&
            (plainer != 0 || !nonzero))
            tensor_set(tensor, i, plainer);
    }
    if (memcmp(before, tensor->data, tensor_bytes(tensor)) == 0) {
        arena_reset(&shrinker->scratch);
        return EFFECT_NONE;
    }
    return shrinker_try(shrinker, &edit) ? EFFECT_KEPT : EFFECT_LOST;
}

static void simplify_span(Shrinker *shrinker, Span span, int64_t shortest,
                          double (*simplify)(double)) {
    if (shrinker->should_stop(shrinker))
        return;
    if (try_span(shrinker, span, simplify) != EFFECT_LOST || span.count <= shortest)
        return;
    int64_t half = span.count / 2;
    Span front = {span.tensor, span.first, half},
         back = {span.tensor, span.first + half, span.count - half};
    simplify_span(shrinker, front, shortest, simplify);
    simplify_span(shrinker, back, shortest, simplify);
}

void simplify_values(Shrinker *shrinker) {
    static double (*const ways[])(double) = {to_whole, to_zero, to_eighths, to_two_digits};
    for (int index = 0; index < shrinker->best.tensor_count; index++) {
        const ReproTensor *described = &shrinker->best.tensors[index];
        if (!described->tensor.data || described->shares != NOT_SHARED)
            continue;
        Span all = {index, 0, tensor_scalars(&described->tensor)};
        for (size_t way = 0; way < LENGTH(ways); way++) {
            // Once all values are whole, or eighths, fewer digits would only make them inexact.
            if (ways[way] == to_two_digits && try_span(shrinker, all, to_eighths) != EFFECT_LOST)
                break;
            simplify_span(shrinker, all, MAX(1, all.count / MOST_RUNS), ways[way]);
        }
    }
}
