// Builds problems by hand, runs their references, and keeps all that they emit.
#pragma once

#include <math.h>

#include "operator/estimate.h"
#include "operator/operator.h"
#include "operator/tile.h"
#include "tensor/fill.h"
#include "tests/unit/unit.h"

enum { MOST_TENSORS = 8 };

#define SHAPE(...) ((Shape){(int)LENGTH(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})
#define REALS(...) LENGTH(((double[]){__VA_ARGS__})), ((double[]){__VA_ARGS__})

typedef struct Collected {
    Estimate *estimates;
    int64_t *integers;
    int *times; // that each scalar was emitted
    Tile last;
} Collected;

typedef struct Bench {
    Sink sink;
    Arena arena;
    uint64_t seed, draws;
    Problem problem;
    Precision precision;
    Tensor *in[MOST_TENSORS], *dy[MOST_TENSORS], *out[MOST_TENSORS];
    bool write_add[MOST_TENSORS];
    Step steps[MOST_TENSORS];
    Collected results[MOST_TENSORS];
} Bench;

static inline void collect(Sink *sink, const Tile *tile) {
    Bench *bench = (Bench *)sink;
    Collected *result = &bench->results[tile->output];
    assert_in_range(tile->count, 1, TILE_SIZE);
    assert_in_range(tile->first, 0, tensor_scalars(bench->out[tile->output]) - tile->count);
    for (int64_t i = 0; i < tile->count; i++) {
        Estimate estimate = tile->below ? (Estimate){tile->value[i], tile->below[i], tile->above[i]}
                                        : exactly(tile->value[i]);
        assert_false(estimate.below < 0 || estimate.above < 0);
        result->estimates[tile->first + i] = estimate;
        result->integers[tile->first + i] = tile->integers ? tile->integers[i] : 0;
        result->times[tile->first + i]++;
    }
    result->last = *tile;
}

static inline void bench_set(Bench *bench, Attr attr) {
    bench->problem.attrs = attrs_with(&bench->arena, bench->problem.attrs, attr);
}

static inline void bench_start(Bench *bench, const Operator *op, uint64_t seed) {
    assert_non_null(op);
    *bench = (Bench){.sink = {collect}, .seed = fill_key(seed, "bench")};
    bench->problem = (Problem){op,
                               .in = bench->in,
                               .dy = bench->dy,
                               .out = bench->out,
                               .write_add = bench->write_add,
                               .steps = bench->steps};
    for (const AttrDecl *decl = op->attrs; decl && decl->name; decl++)
        if (decl->fallback)
            bench_set(bench, attr_default(&bench->arena, decl));
}

static inline void bench_end(Bench *bench) {
    arena_free(&bench->arena);
}

static inline void set_int(Bench *bench, const char *name, int64_t value) {
    bench_set(bench, attr_of_ints(&bench->arena, name, &value, 1, false));
}

static inline void set_ints(Bench *bench, const char *name, Shape values) {
    bench_set(bench, attr_of_ints(&bench->arena, name, values.sizes, values.rank, true));
}

static inline void set_reals(Bench *bench, const char *name, size_t count, const double *values) {
    bench_set(bench, attr_of_reals(&bench->arena, name, values, (int64_t)count, true));
}

static inline void set_text(Bench *bench, const char *name, const char *text) {
    bench_set(bench, attr_of_text(&bench->arena, name, text));
}

// From `low` to `high`, both included.
static inline int draw(Bench *bench, int low, int high) {
    return low + (int)(fill_random_bits(bench->seed, bench->draws++) % (uint64_t)(high - low + 1));
}

static inline double draw_real(Bench *bench, double low, double high) {
    return low + (high - low) * fill_random_unit(bench->seed, bench->draws++);
}

static inline void fill_randomly(Bench *bench, Tensor *tensor) {
    tensor->data = arena_bulk(&bench->arena, tensor_bytes(tensor));
    fill_tensor(&(Fill){FILL_STANDARD}, fill_random_bits(bench->seed, bench->draws++), tensor);
}

static inline Tensor *random_tensor(Bench *bench, Dtype dtype, Shape shape) {
    Tensor *tensor = ARENA_NEW(&bench->arena, Tensor, 1);
    *tensor = (Tensor){"t", dtype, shape};
    fill_randomly(bench, tensor);
    return tensor;
}

// Repeats the values until the tensor is full.
static inline Tensor *holding(Tensor *tensor, size_t count, const double *values) {
    for (int64_t i = 0; i < tensor_scalars(tensor); i++)
        tensor_set(tensor, i, values[(size_t)i % count]);
    tensor->is_random = false;
    return tensor;
}

static inline Tensor *add_input(Bench *bench, Dtype dtype, Shape shape) {
    return bench->in[bench->problem.in_count++] = random_tensor(bench, dtype, shape);
}

static inline void add_step(Bench *bench, const Operator *op, const Attr *attrs, Tensor *b) {
    bench->steps[bench->problem.step_count++] = (Step){op, attrs, b};
}

// Runs the shape rule. Gives its message if it refuses, else NULL and an output with old contents.
static inline const char *infer_forward(Bench *bench) {
    Problem *problem = &bench->problem;
    Tensor *y = ARENA_NEW(&bench->arena, Tensor, MOST_TENSORS);
    y->name = "y";
    Inference call = {problem->attrs, bench->in, problem->in_count, y, 0, &bench->arena};
    for (const PortDecl *port = problem->op->outputs; port->name; port++)
        y[call.out_count++].dtype = port->fixed ? port->fixed : bench->in[0]->dtype;
    if (!problem->op->infer(&call))
        return text_finish(&call.why, &bench->arena);
    memset(bench->out, 0, sizeof bench->out);
    const PortDecl *port = problem->op->outputs;
    for (int i = 0; i < call.out_count; i++, port += !port->variadic)
        if (!port->optional)
            fill_randomly(bench, bench->out[i] = &call.out[i]);
    problem->out_count = call.out_count;
    problem->backward = false;
    problem->dy_count = 0;
    return NULL;
}

static inline Tensor *go_forward(Bench *bench) {
    const char *why = infer_forward(bench);
    if (why)
        fail_msg("%s: %s", bench->problem.op->name, why);
    return bench->out[0];
}

// Gives dy.
static inline Tensor *go_backward(Bench *bench) {
    Problem *problem = &bench->problem;
    go_forward(bench);
    memcpy(bench->dy, bench->out, sizeof bench->dy);
    problem->backward = true;
    problem->dy_count = problem->op->outputs->variadic ? problem->out_count : 1;
    problem->out_count = problem->in_count;
    const PortDecl *port = problem->op->inputs;
    for (int i = 0; i < problem->in_count; i++, port = port && !port->variadic ? port + 1 : port) {
        const Tensor *x = bench->in[i];
        bool has_gradient = x && port_has_gradient(port ? port : &(PortDecl){0}, x->dtype);
        bench->out[i] = has_gradient ? random_tensor(bench, x->dtype, x->shape) : NULL;
    }
    return bench->dy[0];
}

static inline bool run_until(Bench *bench, double deadline) {
    for (int i = 0; i < bench->problem.out_count; i++) {
        int64_t count = bench->out[i] ? tensor_scalars(bench->out[i]) : 0;
        bench->results[i] = (Collected){ARENA_NEW(&bench->arena, Estimate, count),
                                        ARENA_NEW(&bench->arena, int64_t, count),
                                        ARENA_NEW(&bench->arena, int, count)};
    }
    return reference_run(&bench->problem, &bench->precision, deadline, &bench->arena, &bench->sink);
}

// Gives the first output, having checked that every scalar of every output came exactly once.
static inline const Estimate *run(Bench *bench) {
    assert_true(run_until(bench, INFINITY));
    for (int i = 0; i < bench->problem.out_count; i++)
        for (int64_t j = 0; bench->out[i] && j < tensor_scalars(bench->out[i]); j++)
            assert_int_equal(bench->results[i].times[j], 1);
    return bench->results[0].estimates;
}

// The judge's rule for `auto`, for an f32 output.
static inline bool admits(Estimate e, double y) {
    if (isnan(e.below) || isnan(e.above) || (isnan(e.value) && isnan(y)))
        return true;
    return (float)(e.value - e.below) <= y && y <= (float)(e.value + e.above);
}

// The sum of dy * y over the first `count` outputs.
static inline double weigh_results(const Bench *bench, int count) {
    long double total = 0;
    for (int output = 0; output < count; output++)
        for (int64_t i = 0; i < tensor_scalars(bench->dy[output]); i++)
            total += bench->results[output].estimates[i].value * tensor_get(bench->dy[output], i);
    return (double)total;
}

// The gradients must predict how sum(dy * y) changes along a random direction of each input.
static inline void check_gradients(Bench *bench) {
    const double step = 1e-6;
    go_backward(bench);
    run(bench);
    Bench backward = *bench;
    go_forward(bench);
    for (int slot = 0; slot < bench->problem.in_count; slot++) {
        if (!backward.out[slot])
            continue;
        Tensor *x = bench->in[slot];
        const Tensor *direction = random_tensor(bench, x->dtype, x->shape);
        const double *original = arena_copy(&bench->arena, x->data, tensor_bytes(x));
        double predicted = 0, measured = 0, leeway = 1e-6;
        for (int64_t i = 0; i < tensor_scalars(x); i++) {
            Estimate gradient = backward.results[slot].estimates[i];
            predicted += gradient.value * tensor_get(direction, i);
            leeway += 1e-7 * fabs(gradient.value);
        }
        for (int side = -1; side <= 1; side += 2) {
            for (int64_t i = 0; i < tensor_scalars(x); i++)
                tensor_set(x, i, original[i] + side * step * tensor_get(direction, i));
            run(bench);
            measured += side * weigh_results(bench, backward.problem.dy_count) / (2 * step);
        }
        memcpy(x->data, original, tensor_bytes(x));
        if (!(fabs(predicted - measured) <= leeway))
            fail_msg("%s, input %d of shape %s: predicted %.9g, measured %.9g",
                     bench->problem.op->name, slot, shape_text(&x->shape).text, predicted,
                     measured);
    }
}
