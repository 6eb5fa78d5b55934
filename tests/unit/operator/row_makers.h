// Random problems for the norms and attention.
#pragma once

#include "tensor/structure.h"
#include "tests/unit/operator/harness.h"

static inline Shape small_shape(Bench *bench, int lowest_rank) {
    Shape shape = {draw(bench, lowest_rank, 4)};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.sizes[axis] = draw(bench, 0, 19) ? draw(bench, 1, 4) : 0;
    return shape;
}

// The last axes of `full`, some of them of size 1.
static inline Shape tail_of(Bench *bench, Shape full, int lowest_rank) {
    Shape shape = {draw(bench, lowest_rank, full.rank)};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.sizes[axis] = draw(bench, 0, 3) ? full.sizes[full.rank - shape.rank + axis] : 1;
    return shape;
}

static inline void add_input_if(Bench *bench, bool is_given, Dtype dtype, Shape shape) {
    if (is_given)
        add_input(bench, dtype, shape);
    else
        bench->problem.in_count++;
}

static inline void set_real(Bench *bench, const char *name, double low, double high) {
    set_reals(bench, name, 1, &(double){draw_real(bench, low, high)});
}

static inline void make_layer_norm(Bench *bench) {
    Shape shape = small_shape(bench, 1);
    add_input(bench, OPSPEC_F64, shape);
    add_input(bench, OPSPEC_F64, tail_of(bench, shape, 0));
    if (bench->problem.op->inputs[2].name) {
        Shape bias = tail_of(bench, shape, 0);
        add_input_if(bench, draw(bench, 0, 2), OPSPEC_F64, bias);
    }
    set_int(bench, "axis", draw(bench, -shape.rank, shape.rank - 1));
    set_real(bench, "epsilon", 0.01, 1);
}

static inline void add_channels(Bench *bench, Shape shape) {
    Shape channels = SHAPE(shape.rank > 1 ? shape.sizes[1] : 1);
    add_input(bench, OPSPEC_F64, shape);
    add_input(bench, OPSPEC_F64, channels);
    add_input_if(bench, draw(bench, 0, 2), OPSPEC_F64, channels);
    set_real(bench, "epsilon", 0.01, 1);
}

static inline void make_group_norm(Bench *bench) {
    Shape shape = small_shape(bench, 2);
    int groups = draw(bench, 1, 3);
    shape.sizes[1] *= groups;
    add_channels(bench, shape);
    set_int(bench, "num_groups", groups);
}

static inline void make_instance_norm(Bench *bench) {
    add_channels(bench, small_shape(bench, 3));
}

static inline void make_batch_norm(Bench *bench) {
    add_channels(bench, small_shape(bench, 1));
    add_input(bench, OPSPEC_F64, bench->in[1]->shape);
    holding(add_input(bench, OPSPEC_F64, bench->in[1]->shape), REALS(0.5, 2, 0));
    set_int(bench, "training_mode", draw(bench, 0, 1));
}

static inline void make_lrn(Bench *bench) {
    Shape shape = small_shape(bench, 2);
    shape.sizes[1] *= 2;
    add_input(bench, OPSPEC_F64, shape);
    set_int(bench, "size", draw(bench, 1, 7));
    set_real(bench, "alpha", 0.1, 2);
    set_real(bench, "beta", 0.3, 1.5);
    set_real(bench, "bias", 0.5, 2);
}

static inline Shape heads_shape(bool is_packed, int batch, int heads, int tokens, int size) {
    return is_packed ? SHAPE(batch, tokens, heads * size) : SHAPE(batch, heads, tokens, size);
}

static inline void make_rotary_embedding(Bench *bench) {
    int batch = draw(bench, 0, 3), heads = draw(bench, 1, 3), tokens = draw(bench, 0, 4);
    int pairs = draw(bench, 1, 4), still = draw(bench, 0, 2), rows = draw(bench, 0, 1) ? batch : 1;
    bool has_positions = draw(bench, 0, 1), is_packed = draw(bench, 0, 1);
    add_input(bench, OPSPEC_F64, heads_shape(is_packed, batch, heads, tokens, 2 * pairs + still));
    for (int table = 0; table < 2; table++)
        add_input(bench, OPSPEC_F64, has_positions ? SHAPE(5, pairs) : SHAPE(rows, tokens, pairs));
    add_input_if(bench, has_positions, OPSPEC_I64, SHAPE(rows, tokens));
    if (has_positions)
        bench->problem.op->expose(&bench->problem, 3, bench->seed);
    set_int(bench, "num_heads", heads);
    set_int(bench, "rotary_embedding_dim", still ? 2 * pairs : 0);
    set_int(bench, "interleaved", draw(bench, 0, 1));
}

// Every query sees a key, and now and then there is more than one block of them.
static inline void make_attention(Bench *bench) {
    int batch = draw(bench, 0, 9) ? 2 : 0, kv_heads = draw(bench, 1, 2);
    int heads = kv_heads * draw(bench, 1, 2), queries = draw(bench, 0, 19) ? draw(bench, 0, 4) : 66;
    int keys = draw(bench, 1, 5), past = draw(bench, 0, 2), sizes[] = {draw(bench, 1, 3), 2};
    bool is_packed = draw(bench, 0, 1), has_lengths = !past && draw(bench, 0, 1);
    add_input(bench, OPSPEC_F64, heads_shape(is_packed, batch, heads, queries, sizes[0]));
    for (int i = 0; i < 2; i++)
        add_input(bench, OPSPEC_F64, heads_shape(is_packed, batch, kv_heads, keys, sizes[i]));
    Shape mask = tail_of(bench, SHAPE(batch, heads, queries, past + keys), 1);
    int mask_kind = draw(bench, 0, 2);
    add_input_if(bench, mask_kind, mask_kind == 1 ? OPSPEC_BOOL : OPSPEC_F64, mask);
    for (int i = 0; i < 2; i++)
        add_input_if(bench, past, OPSPEC_F64, SHAPE(batch, kv_heads, past, sizes[i]));
    add_input_if(bench, has_lengths, OPSPEC_I64, SHAPE(batch));

    set_int(bench, "q_num_heads", heads);
    set_int(bench, "kv_num_heads", kv_heads);
    set_int(bench, "is_causal", draw(bench, 0, 1));
    if (queries <= keys && !has_lengths && draw(bench, 0, 1))
        set_text(bench, "causal_align", "bottom_right");
    if (draw(bench, 0, 1))
        set_real(bench, "softcap", 0.5, 3);
    if (draw(bench, 0, 1))
        set_real(bench, "scale", -1, 1);
    for (int slot = 3; slot < bench->problem.in_count; slot++)
        if (bench->in[slot])
            bench->problem.op->expose(&bench->problem, slot, bench->seed);
}

static inline void make_varlen_attention(Bench *bench) {
    int count = draw(bench, 1, 5), kv_heads = draw(bench, 1, 2), size = draw(bench, 1, 3);
    int queries = draw(bench, 0, 39) ? draw(bench, 0, 7) : 70, keys = draw(bench, 0, 9);
    add_input(bench, OPSPEC_F64, SHAPE(queries, (int64_t)kv_heads * draw(bench, 1, 2), size));
    add_input(bench, OPSPEC_F64, SHAPE(keys, kv_heads, size));
    add_input(bench, OPSPEC_F64, SHAPE(keys, kv_heads, 2));
    structure_offsets(add_input(bench, OPSPEC_I32, SHAPE(count + 1)), bench->seed, 0, queries);
    structure_offsets(add_input(bench, OPSPEC_I64, SHAPE(count + 1)), ~bench->seed, 0, keys);
    int sight = draw(bench, 0, 2);
    set_int(bench, "is_causal", sight > 0);
    if (sight == 2)
        set_int(bench, "window", draw(bench, 1, 3));
    if (draw(bench, 0, 1))
        set_real(bench, "softcap", 0.5, 3);
    if (draw(bench, 0, 1))
        set_real(bench, "scale", -1, 1);
}

#define ROW_MAKERS                                                                                 \
    {"attention", make_attention}, {"varlen_attention", make_varlen_attention},                    \
        {"batch_norm", make_batch_norm}, {"group_norm", make_group_norm},                          \
        {"instance_norm", make_instance_norm}, {"layer_norm", make_layer_norm}, {"lrn", make_lrn}, \
        {"rms_norm", make_layer_norm}, {                                                           \
        "rotary_embedding", make_rotary_embedding                                                  \
    }
