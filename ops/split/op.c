#include <inttypes.h>

#include "operator/infer.h"
#include "ops/split/split.h"

enum { MOST_PARTS = 4096 };

static bool check_count(Inference *call, const char *name, int64_t count) {
    if (count < 1)
        return infer_invalid(call, name, "%s must give at least one part", name);
    if (count > MOST_PARTS)
        return infer_unbuilt(call, name, "%s gives more than the limit of %d parts", name,
                             MOST_PARTS);
    return true;
}

// All parts but the last have the size rounded up.
static const int64_t *even_sizes(Arena *arena, int64_t length, int64_t count) {
    int64_t *sizes = ARENA_NEW(arena, int64_t, count), size = DIVIDE_UP(length, count);
    for (int64_t i = 0; i < count; i++)
        sizes[i] = i < count - 1 ? size : length - size * i;
    return sizes;
}

static bool add_up_to(const int64_t *sizes, int64_t count, int64_t length) {
    for (int64_t i = 0; i < count; i++) {
        if (sizes[i] < 0 || sizes[i] > length)
            return false;
        length -= sizes[i];
    }
    return length == 0;
}

static bool infer(Inference *call) {
    Tensor part = call->out[0];
    part.shape = call->in[0]->shape;
    int axis;
    if (!infer_axis(call, "axis", attrs_int(call->attrs, "axis"), part.shape.rank, &axis))
        return false;
    const Attr *listed = opspec_find(call->attrs, "split"),
               *even = opspec_find(call->attrs, "num_outputs");
    if (!listed == !even)
        return infer_invalid(call, "split", "exactly one of split and num_outputs must be given");
    int64_t count = listed ? listed->count : even->ints[0], length = part.shape.sizes[axis];
    const char *name = listed ? listed->name : even->name;
    if (!check_count(call, name, count))
        return false;
    const int64_t *sizes = listed ? listed->ints : even_sizes(call->arena, length, count);
    if (!add_up_to(sizes, count, length))
        return infer_invalid(call, name,
                             "the parts that %s gives do not make up the %" PRId64
                             " elements of axis %d",
                             name, length, axis);
    call->out = ARENA_NEW(call->arena, Tensor, count);
    for (call->out_count = 0; call->out_count < count; call->out_count++) {
        part.shape.sizes[axis] = sizes[call->out_count];
        call->out[call->out_count] = part;
    }
    return true;
}

static const AttrDecl attrs[] = {
    {"axis", ATTR_INT, "The axis to cut", "0"},
    {"split", ATTR_INTS, "The size of each part"},
    {"num_outputs", ATTR_INT, "In place of split: this many equal parts, the last perhaps smaller"},
    {0},
};

static const Operator split = {
    .name = "split",
    .summary = "Cuts a tensor into parts along one axis",
    .inputs = (const PortDecl[]){{"x", "The tensor to cut", DTYPES_ALL}, {0}},
    .outputs = (const PortDecl[]){{"y", "The parts in order", DTYPES_ALL, .variadic = true}, {0}},
    .attrs = attrs,
    .example = "inputs:\n  x: {shape: [2, 20, 5]}\nattrs: {axis: 1, split: [17, 3]}\n",
    .moves_data = true,
    .infer = infer,
    .forward = split_reference,
    .backward = split_reference,
};

const Family split_family = {&split, 1};
