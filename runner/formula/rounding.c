// After each step, a run with rounding errors moves every result by about the most that a correct
// kernel could be off there, up or down at random. docs/formulas.md has the method.
#include "formula/rounding.h"

#include "operator/reference.h"
#include "tensor/fill.h"
#include "tensor/noise.h"

typedef struct Interpreter {
    Machine machine;
    const EvaluatorRun *evaluation;
    uint64_t key;
    bool is_random;
    int64_t *terms; // for each value, the length of the sum that a kernel may still be adding up
} Interpreter;

// Where one result of a step goes, and what happens to it on the way.
typedef struct Target {
    Tensor *held;   // for later steps, or NULL
    Tensor *output; // of the problem, or NULL
    Dtype rounded;  // a type that it must be rounded to, or 0
    int64_t row;    // the length of its last axis
    uint64_t key;
    bool keeps_whole; // arithmetic on indices is exact where it comes to a whole number

    Dtype stored;       // a narrow type that it may be kept in, or 0
    bool stores_exact;  // also where the step itself rounds nothing
    bool stores_output; // the output has another type, so its own rounding does not cover that
    double addend;      // the largest magnitude that a kernel may add after it has stored the rest
} Target;

typedef struct Writer {
    Sink sink;
    const Target *targets;
    int run;
    double flush, largest;
    double inside_sum; // the relative error of a step that a kernel has moved into an earlier sum
} Writer;

// Part of the error is common to a row, as that of a mean or a sum is: in odd runs as a factor, and
// in even ones as an offset. In half of the runs that is a third, and all rows share it. In a
// quarter it is the most of the error.
VECTORIZED static void draw_factors(const Target *target, const Tile *tile, int run,
                                    double *restrict factors) {
    const uint32_t key = (uint32_t)(target->key + (uint64_t)tile->first);
    const double *values = tile->value;
    const bool is_mostly_shared = (run & 6) == 2;
    const double shared = is_mostly_shared ? 1 : 1.0 / 3, own = is_mostly_shared ? 1.0 / 3 : 1;
    for (int start = 0, end; start < tile->count; start = end) {
        int64_t row = (tile->first + start) / target->row;
        double common =
            noise_hash(~target->key + (uint64_t)(run & 4 ? 0 : row)) & 1 ? shared : -shared;
        double if_negative = run % 2 ? -common : common;
        end = (int)MIN(tile->count, (row + 1) * target->row - tile->first);
        for (int i = start; i < end; i++)
            factors[i] =
                own * noise_factor(key + (uint32_t)i) + (values[i] < 0 ? if_negative : common);
    }
}

VECTORIZED static void add_arithmetic(const Writer *writer, const Target *target, const Tile *tile,
                                      double *restrict values) {
    const double flush = writer->flush, inside_sum = writer->inside_sum;
    const double flushed = writer->run % 2 ? flush : 0, *below = tile->below, *above = tile->above;
    double factors[TILE_SIZE];
    draw_factors(target, tile, writer->run, factors);
    for (int64_t i = 0, count = tile->count; i < count; i++) {
        double value = values[i], down = below[i], up = above[i];
        double bound = (factors[i] < 0 ? down : up) - flush;
        double moved = value + factors[i] * (bound + inside_sum * fabs(value));
        moved = (bound > 0) & is_finite(value) ? moved : value;
        moved = fabs(moved) < flushed ? 0 : moved;
        // Where anything is right, this run says otherwise than the exact one.
        double other = is_finite(value) ? NAN : 0;
        values[i] = bound != bound ? other : moved;
    }
}

VECTORIZED static void overflow(double *values, int64_t count, double largest) {
    for (int64_t i = 0; i < count; i++)
        values[i] = fabs(values[i]) > largest ? values[i] * INFINITY : values[i];
}

VECTORIZED static void add_storing(const Writer *writer, const Target *target, const Tile *tile,
                                   double *restrict values) {
    const Storing type = storing_for(target->stored, writer->run, target->key);
    // What a step only picks or moves has had its rounding.
    const double picked = target->stores_exact ? -INFINITY : 2 * writer->flush;
    const double *below = target->stores_exact ? tile->value : tile->below;
    const double before_bias = type.steps_from > 0 ? type.roundoff * target->addend : 0;
    for (int64_t i = 0, count = tile->count; i < count; i++) {
        double value = values[i];
        double stored = storing_apply(type, value) +
                        before_bias * noise_factor(~type.key ^ double_bits(value) >> 36);
        values[i] = below[i] <= picked ? value : stored;
    }
}

static void write_tile(Sink *sink, const Tile *tile) {
    const Writer *writer = (const Writer *)sink;
    const Target *target = &writer->targets[tile->output];
    if (!target->held && !target->output)
        return;
    double values[TILE_SIZE];
    memcpy(values, tile->value, (size_t)tile->count * sizeof *values);
    if (writer->run && tile->below) {
        add_arithmetic(writer, target, tile, values);
        overflow(values, tile->count, writer->largest);
    }
    for (int64_t i = 0; target->keeps_whole && i < tile->count; i++)
        values[i] = tile->value[i] == rint(tile->value[i]) ? tile->value[i] : values[i];
    for (int64_t i = 0; writer->run % 2 && tile->allows_nan && i < tile->count; i++)
        values[i] = NAN;
    for (int64_t i = 0; target->rounded && i < tile->count; i++)
        values[i] = dtype_round(target->rounded, values[i]);
    if (target->output && !target->stores_output)
        tile_store(tile, values, target->output);
    if (target->stored && (tile->below || target->stores_exact))
        add_storing(writer, target, tile, values);
    if (target->stores_output)
        tile_store(tile, values, target->output);
    if (target->held)
        tile_store(tile, values, target->held);
}

static Sink *branch_writer(const Sink *sink, Arena *arena) {
    return arena_copy(arena, sink, sizeof(Writer));
}

static void join_writer(Sink *sink, const Sink *branch) {
    (void)sink, (void)branch;
}

// The narrow type that a kernel may keep a value of this type in, or 0.
static Dtype stored_type(const Interpreter *interpreter, Dtype dtype) {
    Dtype declared = precision_stage_type(interpreter->evaluation->precision);
    if (!interpreter->evaluation->run || !(dtype & DTYPES_FLOAT))
        return 0;
    return (declared ? declared : dtype) & (OPSPEC_F16 | OPSPEC_BF16);
}

// A kernel may have a number in f32, or in the type of the tensor beside it.
static void adjust_constant(Machine *machine, const Value *value, Tensor *tensor) {
    const Interpreter *interpreter = (const Interpreter *)machine;
    int run = interpreter->evaluation->run;
    Dtype stored = run / 2 % 2 ? stored_type(interpreter, value->tensor.dtype) : 0;
    bool is_in_f32 = run && value->tensor.dtype & (OPSPEC_F32 | OPSPEC_F16 | OPSPEC_BF16);
    for (int64_t i = 0; is_in_f32 && i < tensor_count(tensor); i++) {
        double number = tensor_get(tensor, i);
        number += value->error * noise_factor(interpreter->key ^ double_bits(number) >> 32);
        bool is_stored = stored && is_finite(dtype_round(stored, number));
        tensor_set(tensor, i, is_stored ? dtype_round(stored, number) : number);
    }
}

static Dtype types_of(const Program *program, const int *values, int count) {
    Dtype dtypes = 0;
    for (int i = 0; i < count; i++)
        dtypes |= values[i] == NO_VALUE ? 0 : program->values[values[i]].tensor.dtype;
    return dtypes;
}

static double peak_of(const Tensor *tensor) {
    double peak = 0;
    for (int64_t i = 0; i < tensor_scalars(tensor); i++)
        peak = greater(peak, finite_magnitude(tensor_get(tensor, i)));
    return peak;
}

static Target target_of(const Interpreter *interpreter, const Program *program, int number,
                        const Problem *step, int slot, Tensor *outputs) {
    const Instruction *instruction = &program->instructions[number];
    const Value *value = &program->values[instruction->out[slot]];
    const Operator *op = step->op;
    const Shape *shape = &value->tensor.shape;
    Dtype dtype = value->tensor.dtype;
    Target target = {
        .held = step->out[slot]->data ? step->out[slot] : NULL,
        .output = value->output == NO_OUTPUT ? NULL : &outputs[value->output],
        .rounded = op->moves_data && op->outputs[0].settled && dtype & DTYPES_FLOAT ? dtype : 0,
        .row = shape->rank ? MAX(shape->sizes[shape->rank - 1], 1) : 1,
        .keeps_whole = !value->depends_on_floats,
        .key = fill_random_bits(interpreter->key, (uint64_t)instruction->out[slot]),
    };
    // Some libraries store a product, and then add its bias.
    bool has_bias = op->adds_products && !op->inputs[0].variadic && !step->backward &&
                    step->in_count > 2 && step->in[2] && !op->inputs[2].fixed;
    target.stores_output =
        target.output && (has_bias || interpreter->evaluation->problem->out[value->output]->dtype !=
                                          stored_type(interpreter, dtype));
    if (!target.rounded && (value->may_be_stored || target.stores_output))
        target.stored = stored_type(interpreter, dtype);
    Dtype sources = types_of(program, instruction->in, instruction->in_count);
    target.stores_exact =
        op->adds_products || op->is_measured || (op->map && op->moves_data && sources != dtype);
    target.addend = has_bias && target.stored ? peak_of(step->in[2]) : 0;
    return target;
}

// Where any of equal elements may be chosen, each run has its own favourites. The exact one takes
// the first, and the next one the last.
static Tensor *with_ties_broken(const Tensor *x, int run, uint64_t key, Arena *arena) {
    Tensor *copy = arena_copy(arena, x, sizeof *x);
    const double *values = x->data;
    double *nudged = copy->data = arena_bulk(arena, tensor_bytes(x));
    int64_t count = tensor_count(x);
    for (int64_t i = 0; i < count; i++)
        nudged[i] = values[i] +
                    (finite_magnitude(values[i]) * 0x1p-28 + 0x1p-200) *
                        (run == 1 ? (double)i / (double)count : noise_factor(key + (uint64_t)i));
    return copy;
}

// A declared type's roundoff is in the step's bound, but not its range.
static Tensor *through_f16(const Tensor *x, Arena *arena) {
    Tensor *copy = arena_copy(arena, x, sizeof *x);
    copy->dtype = OPSPEC_F16;
    copy->data = arena_bulk(arena, tensor_bytes(copy));
    tensor_convert(x, copy);
    return copy;
}

static void describe_inputs(const Interpreter *interpreter, const Program *program, int number,
                            Problem *step, Arena *arena) {
    const Instruction *instruction = &program->instructions[number];
    const EvaluatorRun *run = interpreter->evaluation;
    bool narrows = run->precision->has_f16_operands && step->op->adds_products && run->run % 2;
    step->serves_gradient = run->problem->backward;
    step->stands_for = types_of(program, instruction->in, instruction->in_count) |
                       types_of(program, instruction->dy, instruction->dy_count);
    for (int i = 0; i < step->in_count + step->dy_count; i++) {
        Tensor **tensor = i < step->in_count ? &step->in[i] : &step->dy[i - step->in_count];
        if (*tensor)
            (*tensor)->is_random = interpreter->is_random;
        if (*tensor && narrows && (*tensor)->dtype & DTYPES_FLOAT)
            *tensor = through_f16(*tensor, arena);
    }
    if (interpreter->evaluation->run && step->op->follows_answers &&
        step->in[0]->dtype == OPSPEC_F64)
        step->in[0] = with_ties_broken(
            step->in[0], run->run,
            fill_random_bits(~interpreter->key, (uint64_t)instruction->in[0]), arena);
}

static int64_t terms_before(const Interpreter *interpreter, const Instruction *instruction) {
    int64_t terms = 0;
    for (int i = 0; i < instruction->in_count + instruction->dy_count; i++) {
        int value = i < instruction->in_count ? instruction->in[i]
                                              : instruction->dy[i - instruction->in_count];
        terms = MAX(terms, value == NO_VALUE ? 0 : interpreter->terms[value]);
    }
    return terms;
}

// A sum stays open while it is only moved, scaled or added to.
static void note_terms(const Interpreter *interpreter, const Instruction *instruction,
                       int64_t longest_sum) {
    const Operator *op = instruction->op;
    bool stays_open = op->moves_data || (op->map && instruction->in_count == 2);
    int64_t terms = op->adds_products ? longest_sum
                    : stays_open      ? terms_before(interpreter, instruction)
                                      : 0;
    for (int slot = 0; slot < instruction->out_count; slot++)
        if (instruction->out[slot] != NO_VALUE)
            interpreter->terms[instruction->out[slot]] = terms;
}

static const char *run_reference(Machine *machine, const Program *program, int number,
                                 const Problem *given, Tensor *outputs) {
    const Interpreter *interpreter = (const Interpreter *)machine;
    const EvaluatorRun *evaluation = interpreter->evaluation;
    const Instruction *instruction = &program->instructions[number];
    Arena arena = {0};
    Problem step = *given;
    step.run = evaluation->run;
    step.run_key = fill_random_bits(interpreter->key + 1, (uint64_t)number);
    describe_inputs(interpreter, program, number, &step, &arena);
    Target *targets = ARENA_NEW(&arena, Target, step.out_count);
    step.out = ARENA_NEW(&arena, Tensor *, step.out_count);
    for (int slot = 0; slot < step.out_count; slot++) {
        if (!given->out[slot])
            continue;
        targets[slot] = target_of(interpreter, program, number, given, slot, outputs);
        step.out[slot] = arena_copy(&arena, given->out[slot], sizeof(Tensor));
        if (!step.backward && step.op->outputs[0].settled)
            step.out[slot]->dtype = program->values[instruction->out[slot]].tensor.dtype;
    }
    const char *why = arena_string(evaluation->arena, problem_data_fault(&step, &arena));
    Model model = model_for(&step, evaluation->precision);
    double terms = (double)terms_before(interpreter, instruction);
    Writer writer = {{write_tile, branch_writer, join_writer},
                     targets,
                     evaluation->run,
                     model.flush,
                     model.largest,
                     model.unit * (interpreter->is_random ? sqrt(terms) : terms / 4)};
    if (!why &&
        !reference_run(&step, evaluation->precision, evaluation->deadline, &arena, &writer.sink))
        why = evaluation_timed_out;
    note_terms(interpreter, instruction, writer.sink.longest_sum);
    arena_free(&arena);
    return why;
}

// A rounding to 8 bits or fewer is always part of the meaning, so those types stay.
static Dtype working_type(Dtype dtype) {
    return dtype & DTYPES_MINIFLOAT ? dtype : dtype_in_f64(dtype);
}

const char *program_evaluate(const Program *program, const Problem *problem, uint64_t seed,
                             const EvaluatorRun *evaluation, Tensor *outputs) {
    Arena arena = {0};
    Interpreter interpreter = {{working_type, adjust_constant, run_reference},
                               evaluation,
                               fill_random_bits(seed, (uint64_t)evaluation->run),
                               problem_has_random_floats(problem),
                               ARENA_NEW(&arena, int64_t, program->value_count)};
    const char *why = program_run(program, problem, &interpreter.machine, outputs);
    arena_free(&arena);
    return why;
}
