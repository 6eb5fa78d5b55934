#include "formula/program.h"

#include <assert.h>

#include "operator/evaluator.h"
#include "operator/reference.h"

Program program_of(const Problem *problem, Arena *arena) {
    Inference call = {problem->attrs, problem->in, problem->in_count, .arena = arena,
                      .op = problem->op};
    Program program;
    bool is_compiled = program_compile(&call, problem->backward ? problem : NULL, &program);
    assert(is_compiled);
    (void)is_compiled;
    return program;
}

// A value while the program runs.
typedef struct Held {
    Tensor tensor;
    Arena arena;
} Held;

typedef struct Run {
    const Program *program;
    const Problem *problem;
    Machine *machine;
    Held *held; // one a value
} Run;

static Tensor *hold(Run *run, int number, bool needs_room) {
    Held *held = &run->held[number];
    held->tensor = run->program->values[number].tensor;
    held->tensor.dtype = run->machine->working_type(held->tensor.dtype);
    held->tensor.data = needs_room ? arena_bulk(&held->arena, tensor_bytes(&held->tensor)) : NULL;
    return &held->tensor;
}

static void load_constant(Run *run, int number) {
    const Value *value = &run->program->values[number];
    Tensor *tensor = hold(run, number, true);
    int parts = dtype_info(tensor->dtype)->parts;
    for (int64_t i = 0; i < tensor_scalars(tensor); i++)
        tensor_set(tensor, i,
                   !value->number_count ? (double)i
                   : i % parts          ? 0
                                        : value->numbers[i / parts % value->number_count]);
    if (run->machine->adjust_constant)
        run->machine->adjust_constant(run->machine, value, tensor);
}

static void load_given(Run *run, int number) {
    const Value *value = &run->program->values[number];
    const Tensor *given =
        (value->origin == ORIGIN_DY ? run->problem->dy : run->problem->in)[value->slot];
    if (value->needs_working_type && run->machine->working_type(given->dtype) != given->dtype) {
        tensor_convert(given, hold(run, number, true));
        return;
    }
    Tensor *tensor = hold(run, number, false);
    tensor->dtype = given->dtype;
    tensor->data = given->data;
}

// Each is a copy, which has the name of its port.
static Tensor **operands_of(Run *run, const int *values, int count, const PortDecl *port,
                            const char *prefix, Arena *arena) {
    Tensor **tensors = ARENA_NEW(arena, Tensor *, count);
    const PortDecl *first = port;
    for (int slot = 0; slot < count; slot++, port += !port->variadic) {
        if (values[slot] == NO_VALUE)
            continue;
        tensors[slot] = arena_copy(arena, &run->held[values[slot]].tensor, sizeof(Tensor));
        tensors[slot]->name = port->variadic ? arena_format(arena, "%s%s[%d]", prefix, port->name,
                                                            slot - (int)(port - first))
                                             : arena_format(arena, "%s%s", prefix, port->name);
    }
    return tensors;
}

static void load_all(Run *run, const int *values, int count) {
    for (int i = 0; i < count; i++) {
        if (values[i] == NO_VALUE || run->held[values[i]].tensor.dtype)
            continue;
        bool is_constant = run->program->values[values[i]].origin == ORIGIN_CONSTANT;
        (is_constant ? load_constant : load_given)(run, values[i]);
    }
}

static void release_all(Run *run, const int *values, int count, int instruction) {
    for (int i = 0; i < count; i++)
        if (values[i] != NO_VALUE && run->program->values[values[i]].last_use <= instruction)
            arena_free(&run->held[values[i]].arena);
}

static const char *run_instruction(Run *run, int number, Tensor *outputs, Arena *arena) {
    const Instruction *instruction = &run->program->instructions[number];
    const Operator *op = instruction->op;
    load_all(run, instruction->in, instruction->in_count);
    load_all(run, instruction->dy, instruction->dy_count);
    for (int i = 0; i < instruction->out_count; i++)
        if (instruction->out[i] != NO_VALUE)
            hold(run, instruction->out[i], run->program->values[instruction->out[i]].last_use >= 0);
    Problem step = {
        op,
        instruction->backward,
        instruction->attrs,
        operands_of(run, instruction->in, instruction->in_count, op->inputs, "", arena),
        operands_of(run, instruction->dy, instruction->dy_count, op->outputs, "d", arena),
        operands_of(run, instruction->out, instruction->out_count,
                    instruction->backward ? op->inputs : op->outputs,
                    instruction->backward ? "d" : "", arena),
        instruction->in_count,
        instruction->dy_count,
        instruction->out_count,
        ARENA_NEW(arena, bool, instruction->out_count),
    };
    const char *why = run->machine->run(run->machine, run->program, number, &step, outputs);
    release_all(run, instruction->in, instruction->in_count, number);
    release_all(run, instruction->dy, instruction->dy_count, number);
    return why;
}

const char *program_run(const Program *program, const Problem *problem, Machine *machine,
                        Tensor *outputs) {
    Arena arena = {0};
    Run run = {program, problem, machine, ARENA_NEW(&arena, Held, program->value_count)};
    const char *why = NULL;
    for (int number = 0; number < program->instruction_count && !why; number++)
        if (program->instructions[number].op)
            why = run_instruction(&run, number, outputs, &arena);
    for (int i = 0; i < program->value_count; i++)
        arena_free(&run.held[i].arena);
    arena_free(&arena);
    return why;
}

// What is no instruction's result counts from the start.
double program_memory(const Program *program) {
    Arena arena = {0};
    double *freed = ARENA_NEW(&arena, double, program->instruction_count), now = 0, most = 0;
    for (const Value *value = program->values; value < program->values + program->value_count;
         value++) {
        double bytes = sizeof(double) * (double)tensor_scalars(&value->tensor);
        bool is_given = value->origin == ORIGIN_INPUT || value->origin == ORIGIN_DY;
        if (value->last_use >= 0 && (!is_given || value->needs_working_type)) {
            freed[value->last_use] += bytes;
            now += value->origin == ORIGIN_INSTRUCTION ? 0 : bytes;
        }
    }
    for (int number = 0; number < program->instruction_count; number++) {
        const Instruction *instruction = &program->instructions[number];
        for (int i = 0; i < instruction->out_count; i++) {
            int result = instruction->out[i];
            if (result != NO_VALUE && program->values[result].last_use >= 0)
                now += sizeof(double) * (double)tensor_scalars(&program->values[result].tensor);
        }
        most = MAX(most, now);
        now -= freed[number];
    }
    arena_free(&arena);
    return most;
}
