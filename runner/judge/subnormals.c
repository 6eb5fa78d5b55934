#include "judge/subnormals.h"

#include <math.h>

#include "operator/tile.h"

double subnormals_limit(Dtype dtype) {
    return dtype & (DTYPES_FLOAT | DTYPES_COMPLEX) ? dtype_smallest_normal(dtype) : 0;
}

typedef struct Flusher {
    Arena *arena;
    bool has_changed;
} Flusher;

static Tensor *copy_of(const Tensor *tensor, Arena *arena) {
    Tensor *copy = arena_copy(arena, tensor, sizeof *tensor);
    copy->data =
        memcpy(arena_bulk(arena, tensor_bytes(tensor)), tensor->data, tensor_bytes(tensor));
    return copy;
}

// The tensor itself, unless it has subnormals.
static Tensor *flush_tensor(Flusher *flusher, Tensor *tensor) {
    double limit = tensor && tensor->data ? subnormals_limit(tensor->dtype) : 0;
    int64_t scalars = limit > 0 ? tensor_scalars(tensor) : 0;
    Tensor *flushed = tensor;
    for (int64_t first = 0; first < scalars; first += TILE_SIZE) {
        double values[TILE_SIZE];
        int64_t count = MIN(TILE_SIZE, scalars - first);
        dtype_load(tensor->dtype, tensor->data, first, count, values);
        for (int64_t i = 0; i < count; i++) {
            if (values[i] == 0 || !(fabs(values[i]) < limit))
                continue;
            flushed = flushed == tensor ? copy_of(tensor, flusher->arena) : flushed;
            tensor_set(flushed, first + i, copysign(0, values[i]));
            flusher->has_changed = true;
        }
    }
    return flushed;
}

static Tensor **flush_list(Flusher *flusher, Tensor *const *tensors, int count) {
    Tensor **flushed = ARENA_NEW(flusher->arena, Tensor *, count);
    for (int i = 0; i < count; i++)
        flushed[i] = flush_tensor(flusher, tensors[i]);
    return flushed;
}

const Problem *subnormals_flushed(const Problem *problem, Arena *arena) {
    Flusher flusher = {arena};
    Problem *flushed = arena_copy(arena, problem, sizeof *problem);
    flushed->in = flush_list(&flusher, problem->in, problem->in_count);
    flushed->dy = flush_list(&flusher, problem->dy, problem->dy_count);
    flushed->out = flush_list(&flusher, problem->out, problem->out_count);
    Step *steps = ARENA_NEW(arena, Step, problem->step_count);
    for (int i = 0; i < problem->step_count; i++) {
        steps[i] = problem->steps[i];
        steps[i].b = flush_tensor(&flusher, steps[i].b);
    }
    flushed->steps = steps;
    return flusher.has_changed ? flushed : NULL;
}
