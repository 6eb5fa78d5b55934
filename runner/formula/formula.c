#include "formula/formula.h"

#include "formula/rounding.h"
#include "operator/reference.h"

bool formula_infer(Inference *call) {
    return program_compile(call, NULL, &(Program){0});
}

bool formula_check_gradients(const Problem *problem, Inference *call) {
    return program_compile(call, problem, &(Program){0});
}

typedef struct FormulaEvaluator {
    Evaluator evaluator;
    Program program;
    uint64_t seed;
} FormulaEvaluator;

static const char *evaluate(Evaluator *evaluator, const EvaluatorRun *evaluation, Tensor *outputs) {
    const FormulaEvaluator *own = (const FormulaEvaluator *)evaluator;
    return program_evaluate(&own->program, evaluation->problem, own->seed, evaluation, outputs);
}

Evaluator *formula_evaluator(const Problem *problem, uint64_t seed, Arena *arena) {
    FormulaEvaluator *own = ARENA_NEW(arena, FormulaEvaluator, 1);
    *own = (FormulaEvaluator){{evaluate, arena}, program_of(problem, arena), seed};
    return &own->evaluator;
}

static void emit_whole(Reference *reference, int output, const Tensor *tensor) {
    double values[TILE_SIZE];
    int64_t integers[TILE_SIZE];
    for (int64_t first = 0; first < tensor_scalars(tensor); first += TILE_SIZE) {
        Tile tile = {output, first, MIN(TILE_SIZE, tensor_scalars(tensor) - first), values};
        if (dtype_is_whole(tensor->dtype)) {
            dtype_load_integers(tensor->dtype, tensor->data, first, tile.count, integers);
            tile.integers = integers;
            reference_emit_integers(reference, tile, tensor->dtype);
        } else {
            dtype_load(tensor->dtype, tensor->data, first, tile.count, values);
            reference_emit(reference, tile);
        }
    }
}

void formula_reference(Reference *reference) {
    const Problem *problem = reference->problem;
    Evaluator *evaluator = formula_evaluator(problem, 0, reference->arena);
    Tensor *outputs = evaluation_room(problem, reference->arena);
    EvaluatorRun evaluation = {problem, &reference->model.declared, 0, reference->deadline,
                               reference->arena};
    const char *why = evaluate(evaluator, &evaluation, outputs);
    reference->has_expired = why == evaluation_timed_out;
    for (int output = 0; !why && output < problem->out_count; output++)
        if (problem->out[output])
            emit_whole(reference, output, &outputs[output]);
}

double formula_scratch(const Problem *problem, int threads) {
    (void)threads;
    Arena arena = {0};
    Program program = program_of(problem, &arena);
    double bytes = program_memory(&program);
    arena_free(&arena);
    return bytes + evaluation_memory(problem);
}
