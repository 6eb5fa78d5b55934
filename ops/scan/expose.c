#include "operator/estimate.h"
#include "operator/rework.h"
#include "ops/scan/scan.h"
#include "tensor/fill.h"
#include "tensor/structure.h"

// Heads and channels take turns at how they forget: so slowly that the initial state lasts; over
// some ten steps; so fast that the inverse of a chunk's decay overflows; or now and then all at
// once.
enum { SLOW, MODERATE, FAST, SUDDEN, KINDS };

static int kind_of(const Problem *problem, int64_t number) {
    return (int)((problem->first_row + number) % KINDS);
}

static bool is_sudden(int kind, uint64_t key, int64_t element) {
    return kind == SUDDEN && fill_random_bits(key, (uint64_t)element) % 32 == 0;
}

// Of a standard normal value, how much one of `length` steps forgets, as minus a logarithm.
static double forgetting(int kind, double x, int64_t length) {
    return fabs(x) * (kind == MODERATE ? 0.125 : kind == FAST ? 4 : 1 / (double)MAX(length, 16));
}

static void expose_decays(const Problem *problem, Tensor *g, uint64_t key, Part tokens) {
    int64_t length = g->shape.sizes[1], heads = g->shape.sizes[2];
    for (int64_t i = tokens.first * heads; i < tokens.end * heads; i++) {
        int kind = kind_of(problem, i / heads / length * heads + i % heads);
        tensor_set(g, i,
                   is_sudden(kind, key, i) ? -20 : -forgetting(kind, tensor_get(g, i), length));
    }
}

// Keys have the length 1, without which the state would explode. Where the kernel is to see to
// that, some rows are so short that its epsilon counts. Those of every other head lean one way,
// as they do after an activation, so that a step depends much on the earlier ones.
static void expose_keys(const Problem *problem, Tensor *k, uint64_t key, Part rows) {
    int64_t heads = k->shape.sizes[2], width = k->shape.sizes[3];
    bool is_normalised_later = attrs_int(problem->attrs, "use_qk_l2norm_in_kernel");
    for (int64_t row = rows.first; row < rows.end; row++) {
        double lean = kind_of(problem, row % heads) % 2 ? 0 : 0.5, squares = 0;
        for (int64_t i = row * width; i < (row + 1) * width; i++)
            squares += (tensor_get(k, i) + lean) * (tensor_get(k, i) + lean);
        double factor = squares > 0 ? 1 / sqrt(squares) : 1;
        if (is_normalised_later)
            factor = fill_random_bits(key, (uint64_t)row) % 16 ? 1 : 0x1p-10 * factor;
        for (int64_t i = row * width; i < (row + 1) * width; i++)
            tensor_set(k, i, (tensor_get(k, i) + lean) * factor);
    }
}

static double draw_fraction(double value, uint64_t dice, const void *context) {
    (void)value, (void)context;
    return dice_fraction(dice);
}

RowKinds delta_rule_row_kinds(const Problem *problem) {
    const int64_t *sizes = problem->in[DELTA_G]->shape.sizes;
    return (RowKinds){sizes[0] * sizes[2], KINDS};
}

void delta_rule_expose(const Problem *problem, int slot, uint64_t key) {
    Tensor *input = problem->in[slot];
    if (slot == DELTA_K)
        rework_items(problem, input, key, shape_product(&input->shape, 0, 3), expose_keys);
    else if (slot == DELTA_G)
        rework_items(problem, input, key, shape_product(&input->shape, 0, 2), expose_decays);
    else if (slot == DELTA_BETA)
        rework(input, key, draw_fraction, NULL);
    else if (slot == DELTA_OFFSETS)
        structure_offsets(input, key, 0, problem->in[DELTA_Q]->shape.sizes[1]);
}

static bool may_have_narrow_state(const Problem *problem, const Domain *domains) {
    return domains[DELTA_G].is_default && domains[DELTA_BETA].is_default &&
           problem->in[DELTA_V]->dtype & (OPSPEC_F16 | OPSPEC_BF16);
}

// Where tokens write to the state, what a kernel may round hides how it keeps that state. So here
// none writes, once there is a state, and each decay is lost if it or its result is rounded.
static void only_fade(const Problem *problem, const Domain *domains, uint64_t key) {
    (void)domains;
    Tensor *g = problem->in[DELTA_G];
    int64_t length = g->shape.sizes[1], heads = g->shape.sizes[2];
    int64_t writers = problem->in[DELTA_STATE] ? 0 : DIVIDE_UP(length, 8);
    double faint = dtype_roundoff(problem->in[DELTA_V]->dtype) / 4;
    for (int64_t i = 0; i < tensor_count(g); i++) {
        tensor_set(g, i, -faint * (1 + fill_random_unit(key, (uint64_t)i)));
        if (i / heads % length >= writers)
            tensor_set(problem->in[DELTA_BETA], i, 0);
    }
}

const FurtherRun delta_rule_runs[] = {
    {.data = "a beta of 0 and faint decays, which need a state in f32",
     .suits = may_have_narrow_state,
     .rework = only_fade},
    {0},
};

// A sudden step is one whose exp() overflows inside a softplus. Some fast ones lie where
// softplus(x) is near x, but may not yet be taken for it.
static void expose_steps(const Problem *problem, Tensor *delta, uint64_t key, Part channels) {
    int64_t length = delta->shape.sizes[2];
    bool has_softplus = attrs_int(problem->attrs, "delta_softplus");
    double slow = -rough_log(MAX(length, 16));
    for (int64_t i = channels.first * length; i < channels.end * length; i++) {
        int kind = kind_of(problem, i / length);
        double x = tensor_get(delta, i);
        if (is_sudden(kind, key, i))
            x = has_softplus ? 96 + x : 16;
        else if (has_softplus && kind == FAST && i % 8 == 5)
            x += 7;
        else if (has_softplus)
            x += kind == MODERATE ? -2 : kind == FAST ? 1 : slow;
        else
            x = forgetting(kind, x, length);
        tensor_set(delta, i, x);
    }
}

// From -1/4 to -8.
static double draw_rate(double value, uint64_t dice, const void *context) {
    (void)value, (void)context;
    int exponent = dice_roll(&dice, 5) - 2;
    return -ldexp(1 + dice_fraction(dice << 8), exponent);
}

static double small_and_positive(double value, uint64_t dice, const void *context) {
    (void)dice, (void)context;
    return 0x1p-7 * fabs(value);
}

static double sometimes_large(double value, uint64_t dice, const void *context) {
    return dice % 32 ? value : *(const double *)context * value;
}

RowKinds selective_scan_row_kinds(const Problem *problem) {
    return (RowKinds){shape_product(&problem->in[SCAN_U]->shape, 0, 2), KINDS};
}

void selective_scan_expose(const Problem *problem, int slot, uint64_t key) {
    Tensor *input = problem->in[slot];
    if (slot == SCAN_DELTA)
        rework_items(problem, input, key, shape_product(&input->shape, 0, 2), expose_steps);
    else if (slot == SCAN_A)
        rework(input, key, draw_rate, NULL);
    else if (slot == SCAN_BIAS && !attrs_int(problem->attrs, "delta_softplus"))
        rework(input, key, small_and_positive, NULL);
    else if (slot == SCAN_Z)
        rework(input, key, sometimes_large, &(double){input->dtype == OPSPEC_F16 ? 8 : 96});
}
