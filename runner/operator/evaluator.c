#include "operator/evaluator.h"

#include "operator/output_sink.h"
#include "operator/scratch.h"
#include "operator/tile.h"
#include "tensor/fill.h"

const char evaluation_timed_out[] = "it ran out of time";

typedef struct ReferenceEvaluator {
    Evaluator evaluator;
    uint64_t seed;
} ReferenceEvaluator;

static const char *evaluate(Evaluator *evaluator, const EvaluatorRun *evaluation, Tensor *outputs) {
    Arena arena = {0};
    Problem problem = *evaluation->problem;
    problem.run = evaluation->run;
    problem.run_key =
        fill_random_bits(((ReferenceEvaluator *)evaluator)->seed, (uint64_t)evaluation->run);
    // The judge adds an output's old contents itself.
    problem.write_add = ARENA_NEW(&arena, bool, problem.out_count);
    OutputSink store = output_sink(outputs);
    bool is_in_time =
        reference_run(&problem, evaluation->precision, evaluation->deadline, &arena, &store.sink);
    arena_free(&arena);
    return is_in_time ? NULL : evaluation_timed_out;
}

Evaluator *reference_evaluator(uint64_t seed, Arena *arena) {
    ReferenceEvaluator *own = ARENA_NEW(arena, ReferenceEvaluator, 1);
    *own = (ReferenceEvaluator){{evaluate, arena}, seed};
    return &own->evaluator;
}

Tensor *evaluation_room(const Problem *problem, Arena *arena) {
    Tensor *outputs = ARENA_NEW(arena, Tensor, problem->out_count);
    for (int i = 0; i < problem->out_count; i++) {
        const Tensor *like = problem->out[i];
        if (!like)
            continue;
        outputs[i] = (Tensor){like->name, dtype_in_f64(like->dtype), like->shape};
        outputs[i].data = arena_bulk(arena, tensor_bytes(&outputs[i]));
    }
    return outputs;
}

// The exact results, their allowances, and one run with errors.
double evaluation_memory(const Problem *problem) {
    return 3 * sizeof(double) * scratch_scalars(problem->out, problem->out_count);
}

bool problem_has_random_floats(const Problem *problem) {
    for (int i = 0; i < problem->in_count + problem->dy_count; i++) {
        const Tensor *tensor =
            i < problem->in_count ? problem->in[i] : problem->dy[i - problem->in_count];
        if (tensor && dtype_info(tensor->dtype)->precision && !tensor->is_random &&
            tensor_count(tensor) > 1)
            return false;
    }
    return true;
}

static void convert_part(Part part, void *context) {
    const Tensor *from = ((const Tensor **)context)[0], *to = ((const Tensor **)context)[1];
    double values[TILE_SIZE];
    for (int64_t first = part.first; first < part.end; first += TILE_SIZE) {
        int64_t count = MIN(TILE_SIZE, part.end - first);
        dtype_load(from->dtype, from->data, first, count, values);
        dtype_store(to->dtype, to->data, first, count, values);
    }
}

void tensor_convert(const Tensor *from, Tensor *to) {
    if (from->dtype != to->dtype)
        parallel_for(tensor_loop(from), convert_part, (const Tensor *[]){from, to});
    else if (tensor_bytes(from))
        memcpy(to->data, from->data, tensor_bytes(from));
}
