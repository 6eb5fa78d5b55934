// What the `cpu` kernels share. A kernel reads its inputs into row-major Values, computes, and
// writes Values back; layouts, types, fused steps and write modes are dealt with here.
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "tensor/dtype.h"
#include "tensor/shape.h"

typedef struct Job {
    opspec_call *call;
    Arena arena;
    Dtype types;      // of all the call's tensors
    bool single;      // no tensor needs more than f32, so every operation rounds to it
    const char *lack; // once set, the case is unsupported for this reason
} Job;

// One real number, or half of a complex one.
typedef union Cell {
    double real;
    int64_t integer; // a u64 keeps its bits
} Cell;

typedef struct Values {
    Shape shape;
    Dtype integer_type; // the type that `integer` cells came from; 0 if the cells are `real`
    int parts;          // cells an element
    Cell *cells;
} Values;

// Refuses what no kernel here can run, else runs `body` and frees what it allocated.
int cpu_run(opspec_call *call, int (*body)(Job *job));

// Heads the body of a kernel, which gets `job`.
#define CPU_KERNEL(op, types)                                                                      \
    static int cpu_##op(Job *job);                                                                 \
    OPSPEC_KERNEL(op, .dtypes = (types),                                                           \
                  .takes = OPSPEC_STRIDED | OPSPEC_BLOCKED | OPSPEC_UNALIGNED |                    \
                           OPSPEC_MIXED_TYPES | OPSPEC_WRITE_ADD | OPSPEC_INPLACE | OPSPEC_POST) { \
        return cpu_run(call, cpu_##op);                                                            \
    }                                                                                              \
    static int cpu_##op(Job *job)

// f64 has over twice the digits of f32, so rounding its result gives what f32 arithmetic gives.
static inline double cpu_round(const Job *job, double value) {
    return job->single ? (double)(float)value : value;
}

static inline double cpu_add(const Job *job, double a, double b) {
    return cpu_round(job, a + b);
}

static inline double cpu_mul(const Job *job, double a, double b) {
    return cpu_round(job, a * b);
}

// sum + a * b, with two roundings.
static inline double cpu_mul_add(const Job *job, double sum, double a, double b) {
    return cpu_add(job, sum, cpu_mul(job, a, b));
}

static inline int64_t cpu_cell_count(const Values *values) {
    return shape_count(&values->shape) * values->parts;
}

Shape cpu_shape(const opspec_tensor *tensor);

// Zeros of the same kind as `like`.
Values cpu_zeros(Job *job, const Values *like, Shape shape);

// These three read any layout. The first keeps integers exact; the last broadcasts too.
Values cpu_read(Job *job, const opspec_tensor *tensor);
Values cpu_read_reals(Job *job, const opspec_tensor *tensor);
Values cpu_read_as(Job *job, const opspec_tensor *tensor, Shape shape);

void cpu_to_reals(Values *values);

// Integers saturate to an integer `dtype` and stay exact. For any other, they become real.
void cpu_convert(Values *values, Dtype dtype);

// What the call's integers wrap in: its one type, or else 64 bits. Beside reals it is f64.
Dtype cpu_type_of_sums(Job *job);

// sum += term, element by element.
void cpu_add_values(Job *job, Values *sum, Values term);
void cpu_relu_values(Values *values);

// Adds up real values along the axes that broadcasting `shape` would have stretched.
Values cpu_unbroadcast(Job *job, const Values *values, Shape shape);

// Rounds values to the tensor's type and puts them in its layout.
void cpu_store(Job *job, Values values, const opspec_tensor *tensor);

// Applies the fused steps and the write mode, then stores. An absent gradient is passed over.
// Gives the kernel's status.
int cpu_write(Job *job, Values values, const opspec_tensor *output);
