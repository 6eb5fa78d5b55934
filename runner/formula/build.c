#include "formula/build.h"

static void refuse(Builder *builder, FormulaPlace place, const char *format, va_list arguments) {
    builder->call->place = place;
    text_vformat(&builder->call->why, format, arguments);
}

bool build_error(Builder *builder, FormulaPlace place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    refuse(builder, place, format, arguments);
    va_end(arguments);
    builder->call->is_unbuilt = true;
    return false;
}

bool build_invalid_case(Builder *builder, FormulaPlace place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    refuse(builder, place, format, arguments);
    va_end(arguments);
    return false;
}

int build_value(Builder *builder, const Tensor *like, Origin origin) {
    Program *program = builder->program;
    Value value = {{like->name, like->dtype, like->shape, .sparse = like->sparse},
                   origin,
                   .depends_on_floats =
                       origin != ORIGIN_CONSTANT && dtype_info(like->dtype)->precision,
                   .output = NO_OUTPUT,
                   .last_use = -1};
    *ARENA_PUSH(builder->arena, program->values, program->value_count) = value;
    return program->value_count - 1;
}

int build_constant(Builder *builder, const double *numbers, int64_t count, Shape shape,
                   Dtype dtype) {
    int number = build_value(builder, &(Tensor){"a number", dtype, shape}, ORIGIN_CONSTANT);
    Value *value = &builder->program->values[number];
    value->numbers =
        count ? arena_copy(builder->arena, numbers, (size_t)count * sizeof *numbers) : NULL;
    value->number_count = count;
    return number;
}

Instruction *build_add(Builder *builder, Instruction instruction) {
    Program *program = builder->program;
    if (MAX(program->instruction_count, program->value_count / 4) >= MOST_INSTRUCTIONS) {
        build_error(builder, builder->place, "the formula has more than the limit of %d steps",
                    MOST_INSTRUCTIONS);
        return NULL;
    }
    instruction.place = builder->place;
    Instruction *added =
        ARENA_PUSH(builder->arena, program->instructions, program->instruction_count);
    *added = instruction;
    return added;
}

// Each gets the name of its port, which is what the shape rule's messages call it.
static Tensor **name_inputs(Builder *builder, const Operator *op, const int *in, int count) {
    Tensor **tensors = ARENA_NEW(builder->arena, Tensor *, count);
    const PortDecl *port = op->inputs;
    for (int slot = 0; slot < count; slot++, port += !port->variadic) {
        if (in[slot] == NO_VALUE)
            continue;
        Tensor *tensor =
            arena_copy(builder->arena, build_tensor(builder, in[slot]), sizeof *tensor);
        tensor->name = port->name;
        tensors[slot] = tensor;
        if (!(port->dtypes & tensor->dtype) || port->sparse != (tensor->sparse != NULL)) {
            build_invalid_case(builder, builder->place, "%s of %s cannot be %s", port->name,
                               op->name,
                               port->dtypes & tensor->dtype ? (tensor->sparse ? "sparse" : "dense")
                                                            : dtype_name(tensor->dtype));
            return NULL;
        }
    }
    return tensors;
}

static Dtype leading_type(const Operator *op, Tensor *const *in, int count) {
    const PortDecl *port = op->inputs;
    for (int slot = 0; slot < count; slot++, port += !port->variadic)
        if (in[slot] && !port->fixed)
            return in[slot]->dtype;
    return OPSPEC_F32;
}

static bool infer_results(Builder *builder, const Operator *op, Inference *call) {
    Dtype dtype = leading_type(op, call->in, call->in_count);
    // Nothing computes in 8 bits.
    if (dtype & DTYPES_MINIFLOAT && !op->moves_data)
        dtype = OPSPEC_F32;
    for (const PortDecl *port = op->outputs; port->name; port++)
        *ARENA_PUSH(builder->arena, call->out, call->out_count) =
            (Tensor){.name = port->name, .dtype = port->fixed ? port->fixed : dtype};
    bool is_valid = op->infer(call);
    for (int i = 0; is_valid && i < call->out_count; i++)
        is_valid = shape_is_valid(&call->out[i].shape) ||
                   infer_unbuilt(call, NULL, "a result has more than the limit of 2^48 elements");
    if (!is_valid) {
        build_invalid_case(builder, builder->place, "%s: %s", op->name, text_string(&call->why));
        builder->call->is_unbuilt = call->is_unbuilt;
    }
    text_free(&call->why);
    return is_valid;
}

Instruction *build_instruction(Builder *builder, const Operator *op, int *in, int in_count,
                               const Attr *attrs) {
    Inference call = {attrs, name_inputs(builder, op, in, in_count), in_count,
                      .arena = builder->arena, .op = op};
    if (!call.in || !infer_results(builder, op, &call))
        return NULL;
    int *out = ARENA_NEW(builder->arena, int, call.out_count);
    bool depends_on_floats = false;
    for (int i = 0; i < in_count; i++)
        depends_on_floats |= in[i] != NO_VALUE && builder->program->values[in[i]].depends_on_floats;
    for (int i = 0; i < call.out_count; i++) {
        out[i] = build_value(builder, &call.out[i], ORIGIN_INSTRUCTION);
        builder->program->values[out[i]].depends_on_floats = depends_on_floats;
    }
    return build_add(builder, (Instruction){op, attrs, .in = in, .out = out, .in_count = in_count,
                                            .out_count = call.out_count});
}

int build_copy(Builder *builder, int value, Dtype dtype) {
    int *in = arena_copy(builder->arena, &value, sizeof value);
    const Instruction *copy = build_instruction(builder, copy_operator(), in, 1, NULL);
    if (!copy)
        return NO_VALUE;
    build_tensor(builder, copy->out[0])->dtype = dtype;
    return copy->out[0];
}

bool build_output(Builder *builder, int value, int slot) {
    const Value *given = &builder->program->values[value];
    if (given->origin != ORIGIN_INSTRUCTION || given->output != NO_OUTPUT)
        value = build_copy(builder, value, given->tensor.dtype);
    if (value != NO_VALUE)
        builder->program->values[value].output = slot;
    return value != NO_VALUE;
}

static bool is_needed(const Value *value) {
    return value->output != NO_OUTPUT || value->last_use >= 0;
}

// Whether the instruction only hands on numbers of this type that are rounded to it later, or at
// once. To round them before would change nothing.
static bool ends_in_rounding(const Program *program, const Instruction *instruction, Dtype dtype) {
    const Attr *reduction = opspec_find(instruction->attrs, "reduction");
    bool ends = instruction->op->moves_data && !instruction->backward &&
                (!reduction || strcmp(reduction->text, "none") == 0);
    for (int i = 0; ends && i < instruction->out_count; i++) {
        const Value *result =
            instruction->out[i] == NO_VALUE ? NULL : &program->values[instruction->out[i]];
        ends = !result || (result->tensor.dtype == dtype &&
                           (!result->may_be_stored || instruction->op->outputs[0].settled));
    }
    return ends;
}

static void note_uses(Program *program, const int *values, int count, int number) {
    for (int i = 0; i < count; i++) {
        if (values[i] == NO_VALUE)
            continue;
        Value *value = &program->values[values[i]];
        value->last_use = MAX(value->last_use, number);
        value->needs_working_type |= !program->instructions[number].op->adds_products;
        value->may_be_stored |=
            !ends_in_rounding(program, &program->instructions[number], value->tensor.dtype);
    }
}

// False if it has none left. Going backward, a reference writes every gradient.
static bool drop_unused_results(const Program *program, Instruction *instruction) {
    bool has_result = false;
    const PortDecl *port = instruction->op->outputs;
    for (int i = 0; i < instruction->out_count; i++) {
        if (instruction->out[i] != NO_VALUE && is_needed(&program->values[instruction->out[i]]))
            has_result = true;
        else if (!instruction->backward && port->optional)
            instruction->out[i] = NO_VALUE;
        port += !instruction->backward && !port->variadic;
    }
    return has_result;
}

void build_finish(Builder *builder) {
    Program *program = builder->program;
    for (int number = program->instruction_count - 1; number >= 0; number--) {
        Instruction *instruction = &program->instructions[number];
        if (!drop_unused_results(program, instruction)) {
            *instruction = (Instruction){0};
            continue;
        }
        note_uses(program, instruction->in, instruction->in_count, number);
        note_uses(program, instruction->dy, instruction->dy_count, number);
    }
}
