#include "operator/map.h"

#include "base/pages.h"
#include "operator/gradient.h"
#include "operator/mapper.h"
#include "operator/review.h"
#include "operator/shares.h"
#include "operator/split.h"

// The inputs, seen with the shape of the forward output.
typedef struct Operands {
    Mapper mapper;
    Broadcast inputs[2];
    bool is_binary;
    int64_t total;
    const Broadcast *divisor; // of integers, or NULL
    bool mixes_signs;         // a u64 is compared with a signed integer
    bool saturates;           // one of the two is picked, so both may first saturate
} Operands;

static Operands operands_of(const Reference *reference, const Tensor *y) {
    const Tensor *a = reference->in[0];
    const Tensor *b = reference->problem->in_count > 1 ? reference->in[1] : NULL;
    return (Operands){mapper_for(reference, reference->problem->op, reference->attrs, a, b),
                      {broadcast_to(a, &y->shape), broadcast_to(b ? b : a, &y->shape)},
                      b != NULL,
                      tensor_scalars(y)};
}

// Gives where the second operand is.
static const double *load(const Operands *operands, int64_t first, int64_t count, double *a,
                          double *b) {
    broadcast_load(&operands->inputs[0], first, count, a);
    if (!operands->is_binary)
        return a;
    broadcast_load(&operands->inputs[1], first, count, b);
    return b;
}

// A table is read at the nearest value of its type.
static void allow_look_up(const Mapper *mapper, int64_t count, const double *x, const double *y,
                          double *error) {
    double index[TILE_SIZE], entry[TILE_SIZE], entry_error[TILE_SIZE];
    Dtype type = mapper->table == dtype_roundoff(OPSPEC_F16) ? OPSPEC_F16 : OPSPEC_BF16;
    for (int64_t i = 0; i < count; i++)
        index[i] = dtype_round(type, x[i]);
    mapper_values(mapper, count, index, index, entry, entry_error);
    for (int64_t i = 0; i < count; i++) {
        double reach = fabs(entry[i] - y[i]) + entry_error[i];
        // Past the table's range a kernel has to compute, so the usual bound holds.
        if (error[i] >= 0 && is_finite(reach) && is_finite(index[i]))
            error[i] = greater(error[i], reach);
    }
}

static void forward_reals(Reference *reference, const Operands *operands, Tile tile) {
    _Alignas(CACHE_LINE) double a[TILE_SIZE], b[TILE_SIZE], y[TILE_SIZE], error[TILE_SIZE];
    const double *second = load(operands, tile.first, tile.count, a, b);
    mapper_values(&operands->mapper, tile.count, a, second, y, error);
    if (operands->mapper.table > 0)
        allow_look_up(&operands->mapper, tile.count, a, y, error);
    tile.value = y;
    if (!(operands->mapper.rule->flags & MAP_EXACT))
        tile.below = tile.above = error;
    reference_emit(reference, tile);
}

// No type holds both a negative number and a u64, so such a pair becomes 0 and 1, in the same
// order.
static void replace_negatives(int64_t count, int64_t *with_sign, int64_t *without) {
    for (int64_t i = 0; i < count; i++) {
        without[i] = with_sign[i] < 0 ? 1 : without[i];
        with_sign[i] = MAX(with_sign[i], 0);
    }
}

// To the range that u64 and i64 share, if their type's sign differs from that of `type`.
static void saturate(const Broadcast *operand, int64_t count, Dtype type, int64_t *values) {
    bool is_u64 = operand->tensor->dtype == OPSPEC_U64;
    for (int64_t i = 0; is_u64 != (type == OPSPEC_U64) && i < count; i++)
        values[i] = values[i] >= 0 ? values[i] : is_u64 ? INT64_MAX : 0;
}

static void forward_integers(Reference *reference, const Operands *operands, Tile tile,
                             Dtype type) {
    int64_t a[TILE_SIZE], b[TILE_SIZE];
    broadcast_load_integers(&operands->inputs[0], tile.first, tile.count, a);
    if (operands->is_binary)
        broadcast_load_integers(&operands->inputs[1], tile.first, tile.count, b);
    bool is_a_signed = operands->inputs[0].tensor->dtype & DTYPES_SIGNED;
    if (operands->mixes_signs)
        replace_negatives(tile.count, is_a_signed ? a : b, is_a_signed ? b : a);
    for (int slot = 0; operands->saturates && slot < 2; slot++)
        saturate(&operands->inputs[slot], tile.count, type, slot ? b : a);
    operands->mapper.rule->integers(&operands->mapper.setting, tile.count, a,
                                    operands->is_binary ? b : a, a);
    tile.integers = a;
    reference_emit_integers(reference, tile, type);
}

static bool divides_by_zero(const void *divisor, int64_t scalar, double answer) {
    double b;
    (void)answer;
    broadcast_load(divisor, scalar, 1, &b);
    return b == 0;
}

bool map_infer_onto_first(Inference *call) {
    const Shape *shape = &call->in[0]->shape;
    return infer_broadcasts_to(call, call->in[1], shape) && infer_output(call, shape);
}

static void forward_part(Reference *reference, Part part, const void *context) {
    const Operands *operands = context;
    Dtype type = operands->mapper.setting.integer_type;
    for (int64_t first = part.first; first < part.end; first += TILE_SIZE) {
        Tile tile = {0, first, MIN(part.end - first, TILE_SIZE),
                     .accepts = operands->divisor ? divides_by_zero : NULL,
                     .context = operands->divisor};
        if (reference_expired(reference, tile.count))
            return;
        if (type)
            forward_integers(reference, operands, tile, type);
        else
            forward_reals(reference, operands, tile);
    }
}

// Integers compare exactly whatever the answer is stored in, where f64 would merge neighbours.
static Dtype compare_as_integers(Operands *operands) {
    Dtype dtypes = operands->inputs[0].tensor->dtype | operands->inputs[1].tensor->dtype;
    if (dtypes & ~(Dtype)(DTYPES_INTEGER | OPSPEC_BOOL))
        return 0;
    operands->mixes_signs = !integer_type_for(dtypes);
    return operands->mixes_signs ? OPSPEC_U64 : integer_type_for(dtypes);
}

// Saturating keeps the order, so picking needs no type that holds both a u64 and a signed integer.
// A step or a sum would need the value from before it saturated.
static Dtype pick_as_integers(const Problem *problem, Operands *operands) {
    Dtype y = problem->out[0]->dtype;
    operands->saturates = dtype_is_whole(problem->in[0]->dtype) &&
                          dtype_is_whole(problem->in[1]->dtype) && dtype_is_whole(y) &&
                          !problem->step_count && !problem->write_add[0];
    if (!operands->saturates)
        return 0;
    return y == OPSPEC_U64 ? OPSPEC_U64 : OPSPEC_I64;
}

void map_forward(Reference *reference) {
    Operands operands = operands_of(reference, reference->out[0]);
    int flags = operands.mapper.rule->flags;
    Dtype type = flags & MAP_INTEGERS ? reference_integer_type(reference) : 0;
    bool is_comparison = operands.is_binary && flags & MAP_NO_GRADIENT;
    if (!type && is_comparison)
        type = compare_as_integers(&operands);
    if (!type && flags & MAP_SHARES_TIES)
        type = pick_as_integers(reference->problem, &operands);
    map_use_integers(&operands.mapper.setting, type);
    if (type && flags & MAP_DIVIDES)
        operands.divisor = arena_copy(reference->arena, &operands.inputs[1], sizeof(Broadcast));
    reference_split(reference, operands.total, 1, forward_part, &operands);
}

// Multiplies the slopes by dy, and tells whether all of the products are exact.
VECTORIZED static bool chain(int64_t count, const Estimate *slope, const double *dy,
                             const MapSetting *setting, double *restrict value,
                             double *restrict below, double *restrict above) {
    const double unit = setting->unit, largest = setting->largest, underflow = setting->underflow;
    int64_t inexact = 0;
    for (int64_t i = 0; i < count; i++) {
        double size = fabs(slope[i].value), spread = slope[i].below + slope[i].above;
        bool selects = (size == 0) | (size == 1);
        Estimate term = estimate_scale(slope[i], dy[i]);
        // A slope of several factors may take them into dy one by one, and keep what lies between.
        double kept = spread > 0 ? underflow : 0;
        term = estimate_widen(term, selects ? 0 : unit * fabs(term.value) + kept);

        // A slope of 0 may select a zero, or multiply a dy that is not finite.
        bool is_unknown = (spread < 0) | (!is_finite(dy[i]) & (size <= spread));
        is_unknown |= (size > largest) & is_finite(size); // it may overflow before dy shrinks it
        value[i] = size == 0 ? 0 : term.value;
        below[i] = is_unknown ? UNKNOWN : term.below;
        above[i] = is_unknown ? UNKNOWN : term.above;
        inexact |= is_unknown | !selects | (spread != 0);
    }
    return !inexact;
}

// A gradient that is not there to look at may have had the rest of dy.
static void examine_ties(const void *context, const Tensor *answers, bool *is_right, Arena *arena) {
    (void)arena;
    const Reference *reference = context;
    for (int64_t i = 0, count = tensor_count(reference->dy[0]); i < count; i++) {
        if (tensor_get(reference->in[0], i) != tensor_get(reference->in[1], i))
            continue;
        double dy = tensor_get(reference->dy[0], i);
        Shares shares = {0};
        for (int slot = 0; slot < 2; slot++)
            if (answers[slot].data)
                shares_add(&shares, &reference->model, &answers[slot], i, dy);
        bool is_partial = !(answers[0].data && answers[1].data) && fabs(shares.total) < fabs(dy);
        is_right[i] = shares_make_up(&shares, is_partial ? shares.total : dy);
    }
}

// NULL unless each element of both gradients is one bare share.
static Review *review_of_ties(Reference *reference) {
    const Problem *problem = reference->problem;
    int64_t count = tensor_count(reference->dy[0]);
    if (!(problem->op->map->flags & MAP_SHARES_TIES) || problem->step_count)
        return NULL;
    for (int slot = 0; slot < 2; slot++)
        if (!problem->out[slot] || tensor_count(problem->out[slot]) != count ||
            problem->write_add[slot])
            return NULL;
    return review_new(reference->arena, (ReviewRule){examine_ties, reference, count});
}

// The making of one input's gradient.
typedef struct Descent {
    const Operands *operands;
    Gradient gradient;
    Review *review;
} Descent;

static void backward_part(Reference *reference, Part part, const void *context) {
    const Descent *descent = context;
    const Operands *operands = descent->operands;
    Gradient gradient = descent->gradient;
    Review *review = descent->review;
    int slot = gradient.slot;
    const Tensor *dy = reference->dy[0];
    const Mapper *mapper = &operands->mapper;
    double a[TILE_SIZE], b[TILE_SIZE], upstream[TILE_SIZE];
    double value[TILE_SIZE], below[TILE_SIZE], above[TILE_SIZE];
    Estimate slope[TILE_SIZE];
    for (int64_t first = part.first; first < part.end; first += TILE_SIZE) {
        int64_t count = MIN(part.end - first, TILE_SIZE);
        if (reference_expired(reference, count))
            return;
        const double *second = load(operands, first, count, a, b);
        dtype_load(dy->dtype, dy->data, first, count, upstream);
        mapper->rule->slopes(&mapper->setting, count, a, second, slot, slope);
        bool is_exact = chain(count, slope, upstream, &mapper->setting, value, below, above);
        for (int64_t i = 0; review && i < count; i++)
            if (below[i] >= 0)
                below[i] = above[i] = 0; // the review alone admits other shares
        Tile terms = {slot,
                      first,
                      count,
                      value,
                      is_exact ? NULL : below,
                      is_exact ? NULL : above,
                      .review = review};
        gradient_add(reference, &gradient, terms);
    }
}

void map_backward(Reference *reference) {
    Operands operands = operands_of(reference, reference->dy[0]);
    Review *review = review_of_ties(reference);
    for (int slot = 0; slot < reference->problem->in_count; slot++) {
        if (!reference->out[slot])
            continue;
        Descent descent = {&operands, gradient_begin(reference, slot), review};
        if (review)
            backward_part(reference, (Part){.end = operands.total}, &descent);
        else
            gradient_split(reference, &descent.gradient, backward_part, &descent);
        if (!reference->has_expired)
            gradient_end(reference, &descent.gradient);
    }
}
