// Reverse-mode differentiation: each forward instruction on the way from a wanted input to an
// output is followed by its operator's backward one, last first.
#include "formula/build.h"

#include "operator/map.h"

typedef struct Backward {
    Builder *builder;
    bool *is_active; // for each forward value: it depends on an input whose gradient is wanted
    int *gradients;  // for each forward value: the sum so far, or NO_VALUE
} Backward;

static bool is_real(const Builder *builder, int value) {
    return dtype_info(build_tensor(builder, value)->dtype)->precision;
}

static void find_active(Backward *backward) {
    const Program *program = backward->builder->program;
    for (int number = 0; number < program->instruction_count; number++) {
        const Instruction *instruction = &program->instructions[number];
        const MapRule *map = instruction->op->map;
        bool is_active = false;
        for (int i = 0; i < instruction->in_count && !(map && map->flags & MAP_NO_GRADIENT); i++)
            is_active |= instruction->in[i] != NO_VALUE && backward->is_active[instruction->in[i]];
        for (int i = 0; i < instruction->out_count; i++)
            backward->is_active[instruction->out[i]] =
                is_active && is_real(backward->builder, instruction->out[i]);
    }
}

static int zeros_like(Builder *builder, int value) {
    const Tensor *like = build_tensor(builder, value);
    return build_constant(builder, &(double){0}, 1, like->shape, like->dtype);
}

static bool accumulate(Backward *backward, int value, int share) {
    Builder *builder = backward->builder;
    if (!backward->is_active[value])
        return true;
    Dtype dtype = build_tensor(builder, value)->dtype;
    if (build_tensor(builder, share)->dtype != dtype)
        share = build_copy(builder, share, dtype);
    int *total = &backward->gradients[value];
    if (share == NO_VALUE || *total == NO_VALUE) {
        *total = share;
        return share != NO_VALUE;
    }
    int *in = arena_copy(builder->arena, (int[]){*total, share}, 2 * sizeof(int));
    const Instruction *sum = build_instruction(builder, symbol_operator("+"), in, 2, NULL);
    *total = sum ? sum->out[0] : NO_VALUE;
    return sum;
}

// The gradient passes through a conversion as it is, as in PyTorch.
static bool is_conversion(const Operator *op) {
    return op == copy_operator() || (op->moves_data && op->outputs[0].settled);
}

static bool add_backward(Backward *backward, Instruction forward) {
    Builder *builder = backward->builder;
    Instruction step = forward;
    step.backward = true;
    step.dy_count = forward.op->outputs[0].variadic ? forward.out_count : 1;
    step.dy = ARENA_NEW(builder->arena, int, step.dy_count);
    step.out_count = forward.in_count;
    step.out = ARENA_NEW(builder->arena, int, step.out_count);
    for (int i = 0; i < step.dy_count; i++) {
        int gradient = backward->gradients[forward.out[i]];
        step.dy[i] = gradient == NO_VALUE ? zeros_like(builder, forward.out[i]) : gradient;
    }
    const PortDecl *port = forward.op->inputs;
    for (int i = 0; i < forward.in_count; i++, port += !port->variadic) {
        int input = forward.in[i];
        if (input != NO_VALUE && port_has_gradient(port, build_tensor(builder, input)->dtype))
            step.out[i] = build_value(builder, build_tensor(builder, input), ORIGIN_INSTRUCTION);
        else if (input != NO_VALUE && backward->is_active[input])
            return build_error(builder, forward.place, "%s of %s has no gradient", port->name,
                               forward.op->name);
        else
            step.out[i] = NO_VALUE;
    }
    bool is_built = build_add(builder, step);
    for (int i = 0; is_built && i < step.out_count; i++)
        is_built = step.out[i] == NO_VALUE || accumulate(backward, forward.in[i], step.out[i]);
    return is_built;
}

static bool differentiate(Backward *backward, Instruction forward) {
    Builder *builder = backward->builder;
    const Operator *op = forward.op;
    int last = -1;
    for (int i = 0; i < forward.out_count; i++)
        last = backward->gradients[forward.out[i]] == NO_VALUE ? last : i;
    builder->place = forward.place;
    if (last < 0)
        return true;
    if (is_conversion(op))
        return accumulate(backward, forward.in[0], backward->gradients[forward.out[0]]);
    if (!op->backward)
        return build_error(builder, forward.place, "%s has no gradient", op->name);
    if (last > 0 && !op->outputs[0].variadic)
        return build_error(builder, forward.place, "the output %s of %s has no gradient",
                           op->outputs[last].name, op->name);
    return add_backward(backward, forward);
}

bool build_gradients(Builder *builder, const Problem *problem, const int *inputs,
                     const int *results) {
    const Program *program = builder->program;
    int value_count = program->value_count, forward_count = program->instruction_count;
    Backward backward = {builder, ARENA_NEW(builder->arena, bool, value_count),
                         ARENA_NEW(builder->arena, int, value_count)};
    for (int i = 0; i < value_count; i++)
        backward.gradients[i] = NO_VALUE;
    for (int slot = 0; slot < problem->out_count; slot++)
        if (problem->out[slot])
            backward.is_active[inputs[slot]] = true;
    find_active(&backward);

    bool is_built = true;
    for (int slot = 0; is_built && slot < problem->dy_count; slot++) {
        if (!problem->dy[slot])
            continue;
        int dy = build_value(builder, problem->dy[slot], ORIGIN_DY);
        program->values[dy].slot = slot;
        is_built = accumulate(&backward, results[slot], dy);
    }
    for (int number = forward_count - 1; is_built && number >= 0; number--)
        is_built = differentiate(&backward, program->instructions[number]);
    for (int slot = 0; is_built && slot < problem->out_count; slot++) {
        if (!problem->out[slot])
            continue;
        int gradient = backward.gradients[inputs[slot]];
        is_built = build_output(
            builder, gradient == NO_VALUE ? zeros_like(builder, inputs[slot]) : gradient, slot);
    }
    return is_built;
}
