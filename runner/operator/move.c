#include "operator/move.h"

#include "operator/sum.h"

enum { CHUNK = TILE_SIZE / 2 }; // elements, so that complex ones fill a tile

struct Move {
    Reference *reference;
    const MoveRule *rule;
    Sum **sums; // for each gradient, unless the rule uses each element once
};

// Where a chunk comes from: `list`, or if that is NULL the elements from `first` on.
typedef struct Sources {
    const int64_t *list;
    int64_t first;
} Sources;

// Emits `count` elements of `source`, from number `from`, as those from `to` of an output.
static void emit(Reference *reference, const Tensor *source, int64_t from, int64_t count,
                 int output, int64_t to) {
    int64_t parts = dtype_info(source->dtype)->parts;
    Tile tile = {output, to * parts, count * parts};
    if (dtype_is_whole(source->dtype)) {
        int64_t integers[TILE_SIZE];
        dtype_load_integers(source->dtype, source->data, from, count, integers);
        tile.integers = integers;
        reference_emit_integers(reference, tile, source->dtype);
    } else {
        double values[TILE_SIZE];
        dtype_load(source->dtype, source->data, from * parts, tile.count, values);
        tile.value = values;
        reference_emit(reference, tile);
    }
}

// Inlined for each size, so that the copy of an element is one instruction.
static inline void pick(char *to, const char *data, const int64_t *from, int64_t count,
                        size_t size) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + (size_t)i * size, data + (size_t)from[i] * size, size);
}

static void emit_picked(Reference *reference, Span span, const int64_t *from) {
    const Tensor *input = reference->in[span.input];
    double bytes[TILE_SIZE];
    size_t size = (size_t)dtype_info(input->dtype)->size;
    if (size == sizeof(float))
        pick((char *)bytes, input->data, from, span.count, sizeof(float));
    else
        pick((char *)bytes, input->data, from, span.count, size);
    emit(reference, &(Tensor){.dtype = input->dtype, .data = bytes}, 0, span.count, span.output,
         span.to);
}

static void emit_filler(const Move *move, int output, int64_t to) {
    int64_t parts = dtype_info(move->reference->out[output]->dtype)->parts;
    double value[2] = {move->rule->filler, 0};
    reference_emit(move->reference, (Tile){output, to * parts, parts, value});
}

static void forward(const Move *move, Span span, Sources sources) {
    Reference *reference = move->reference;
    if (!sources.list) {
        emit(reference, reference->in[span.input], sources.first, span.count, span.output, span.to);
        return;
    }
    for (int64_t start = 0, end; start < span.count; start = end + 1) {
        for (end = start; end < span.count && sources.list[end] != FILLER;)
            end++;
        if (end > start)
            emit_picked(reference, (Span){span.output, span.input, span.to + start, end - start},
                        sources.list + start);
        if (end < span.count)
            emit_filler(move, span.output, span.to + end);
    }
}

static void backward(const Move *move, Span span, Sources sources) {
    Reference *reference = move->reference;
    const Tensor *dy = reference->dy[span.output];
    if (!reference->out[span.input])
        return;
    if (!move->sums && !sources.list) {
        emit(reference, dy, span.to, span.count, span.input, sources.first);
        return;
    }
    double values[TILE_SIZE];
    int64_t parts = dtype_info(dy->dtype)->parts;
    dtype_load(dy->dtype, dy->data, span.to * parts, span.count * parts, values);
    for (int64_t i = 0; i < span.count; i++) {
        int64_t from = sources.list ? sources.list[i] : sources.first + i;
        if (from == FILLER)
            continue;
        if (!move->sums)
            reference_emit(reference, (Tile){span.input, from * parts, parts, &values[i * parts]});
        else
            for (int64_t part = 0; part < parts; part++)
                sum_add(&move->sums[span.input][from * parts + part], values[i * parts + part]);
    }
}

static bool transfer(Move *move, Span span, Sources sources) {
    Reference *reference = move->reference;
    for (int64_t done = 0; done < span.count && !reference->has_expired; done += CHUNK) {
        Span chunk = {span.output, span.input, span.to + done, MIN(span.count - done, CHUNK)};
        Sources its = {sources.list ? sources.list + done : NULL, sources.first + done};
        (reference->problem->backward ? backward : forward)(move, chunk, its);
        reference_expired(reference, chunk.count);
    }
    return !reference_expired(reference, 0);
}

bool move_copy(Move *move, Span span, int64_t from) {
    return transfer(move, span, (Sources){NULL, from});
}

bool move_gather(Move *move, Span span, const int64_t *from) {
    return transfer(move, span, (Sources){from, 0});
}

static int64_t add_offsets(int64_t a, int64_t b) {
    return a == FILLER || b == FILLER ? FILLER : a + b;
}

// The offset of the row at `index`, which has an entry for each axis of `rows`.
static int64_t row_offset(const Shape *rows, const int64_t *index, MoveOffset *offset,
                          const void *context) {
    int64_t row = 0;
    for (int axis = 0; axis < rows->rank; axis++)
        row = add_offsets(row, offset(context, axis, index[axis]));
    return row;
}

void move_by_axes(Move *move, Part elements, const Shape *shape, MoveOffset *offset,
                  const void *context) {
    int last = shape->rank - 1;
    int64_t length = last < 0 ? 1 : MAX(shape->sizes[last], 1), column = elements.first % length;
    int64_t from[CHUNK], index[MAX_RANK], row = 0;
    Shape rows = *shape;
    rows.rank = MAX(last, 0);
    shape_unflatten(&rows, elements.first / length, index);
    for (Span span = {.to = elements.first}; span.to < elements.end; span.to += span.count) {
        span.count = MIN(elements.end - span.to, CHUNK);
        for (int64_t i = 0; i < span.count; i++) {
            if (i == 0 || column == 0)
                row = row_offset(&rows, index, offset, context);
            from[i] = last < 0 ? 0 : add_offsets(row, offset(context, last, column));
            if (++column == length) {
                column = 0;
                shape_next(&rows, index);
            }
        }
        if (!move_gather(move, span, from))
            return;
    }
}

static void list_part(Reference *reference, Part elements, const void *context) {
    const MoveRule *rule = context;
    rule->list(&(Move){reference, rule}, reference, elements, rule->context);
}

typedef struct Summed {
    int slot;
    const Sum *sums;
} Summed;

// A sum of one term is a copy, and so exact.
static void emit_sums(Reference *reference, Part scalars, const void *context) {
    const Summed *gradient = context;
    for (int64_t i = scalars.first; i < scalars.end; i++) {
        const Sum *sum = &gradient->sums[i];
        reference_put(reference, gradient->slot, i,
                      sum->count > 1 ? sum_estimate(reference, sum, 0) : exactly(sum->value));
    }
}

// Any element may add to any sum, so they are listed on one core.
static void sum_gradients(Reference *reference, const MoveRule *rule, int64_t total) {
    const Problem *problem = reference->problem;
    Move move = {reference, rule, ARENA_NEW(reference->arena, Sum *, problem->out_count)};
    for (int i = 0; i < problem->out_count; i++)
        if (problem->out[i])
            move.sums[i] = ARENA_NEW(reference->arena, Sum, tensor_scalars(problem->out[i]));
    rule->list(&move, reference, (Part){.end = total}, rule->context);
    for (int i = 0; i < problem->out_count && !reference->has_expired; i++)
        if (problem->out[i])
            reference_split(reference, tensor_scalars(problem->out[i]), 1, emit_sums,
                            &(Summed){i, move.sums[i]});
}

void move_run(Reference *reference, const MoveRule *rule) {
    const Problem *problem = reference->problem;
    int64_t total = 0;
    for (int i = 0; i < (problem->backward ? problem->dy_count : problem->out_count); i++)
        total += tensor_count((problem->backward ? problem->dy : problem->out)[i]);
    if (problem->backward && !rule->uses_each_once)
        sum_gradients(reference, rule, total);
    else
        reference_split(reference, total, 1, list_part, rule);
}
