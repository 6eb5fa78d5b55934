#include "operator/terms.h"

#include "operator/split.h"
#include "operator/sum.h"

// One group's part of a tensor: its values, and the sums that make it or its gradient.
typedef struct Portion {
    const Tensor *tensor;
    int64_t scalars;
    bool is_shared, is_loaded;
    double *values;
    uint64_t *integers;
    Sum *sums;
} Portion;

struct Terms {
    const TermsRule *rule;
    bool is_backward;
    int64_t parts; // scalars an element
    Portion in[TERMS_MAX_INPUTS];
    Portion y; // going backward, dy
};

void terms_add(Terms *terms, int64_t to, double weight, int slot, int64_t from) {
    const Portion *x = &terms->in[slot], *y = &terms->y;
    if (y->integers) {
        y->integers[to] += x->integers[from];
        return;
    }
    for (int64_t part = 0; part < terms->parts; part++) {
        int64_t i = from * terms->parts + part, o = to * terms->parts + part;
        if (!terms->is_backward)
            sum_add_product(&y->sums[o], weight, x->values[i]);
        else if (x->sums)
            sum_add_product(&x->sums[i], weight, y->values[o]);
    }
}

// Adds a * b, either of which may be conjugated, to a pair of sums.
static void add_complex(Sum *sums, const double *a, bool conjugate_a, const double *b,
                        bool conjugate_b) {
    double a_imaginary = conjugate_a ? -a[1] : a[1], b_imaginary = conjugate_b ? -b[1] : b[1];
    sum_add_product(&sums[0], a[0], b[0]);
    sum_add_product(&sums[0], -a_imaginary, b_imaginary);
    sum_add_product(&sums[1], a[0], b_imaginary);
    sum_add_product(&sums[1], a_imaginary, b[0]);

    // C's complex product recovers infinities where the plain formula gives NaN.
    if (isinf(a[0]) || isinf(a[1]) || isinf(b[0]) || isinf(b[1])) {
        sum_set_unknown(&sums[0]);
        sum_set_unknown(&sums[1]);
    }
}

// The gradient of a factor is dy times the other's conjugate, and is conjugated if the factor was.
static void add_gradient(Terms *terms, int64_t to, int slot, int64_t own, int64_t other) {
    const bool *conjugates = terms->rule->conjugates;
    const double *factor = terms->in[!slot].values, *dy = terms->y.values;
    Sum *sums = terms->in[slot].sums;
    if (sums && terms->parts == 1)
        sum_add_product(&sums[own], dy[to], factor[other]);
    else if (sums)
        add_complex(&sums[2 * own], &dy[2 * to], conjugates[slot], &factor[2 * other],
                    conjugates[0] == conjugates[1]);
}

void terms_add_product(Terms *terms, int64_t to, int64_t a, int64_t b) {
    const Portion *in = terms->in, *y = &terms->y;
    if (terms->is_backward) {
        add_gradient(terms, to, 0, a, b);
        add_gradient(terms, to, 1, b, a);
    } else if (y->integers) {
        y->integers[to] += in[0].integers[a] * in[1].integers[b];
    } else if (terms->parts == 1) {
        sum_add_product(&y->sums[to], in[0].values[a], in[1].values[b]);
    } else {
        add_complex(&y->sums[2 * to], &in[0].values[2 * a], terms->rule->conjugates[0],
                    &in[1].values[2 * b], terms->rule->conjugates[1]);
    }
}

static Portion portion_of(Reference *reference, const TermsRule *rule, const Tensor *tensor,
                          bool is_shared, bool is_read, bool is_summed) {
    Portion part = {tensor, tensor_scalars(tensor) / (is_shared ? 1 : rule->groups), is_shared};
    if (rule->integer_type) {
        part.integers = ARENA_NEW(reference->arena, uint64_t, part.scalars + 1);
        return part;
    }
    if (is_read)
        part.values = REFERENCE_SCRATCH(reference, double, part.scalars + 1);
    if (is_summed)
        part.sums = ARENA_NEW(reference->arena, Sum, part.scalars + 1);
    return part;
}

static void load(Portion *part, int64_t group) {
    const Tensor *tensor = part->tensor;
    if (part->scalars == 0 || (part->is_shared && part->is_loaded))
        return;
    part->is_loaded = true;
    int64_t first = part->is_shared ? 0 : group * part->scalars;
    if (part->integers)
        dtype_load_integers(tensor->dtype, tensor->data, first, part->scalars,
                            (int64_t *)part->integers);
    else
        dtype_load(tensor->dtype, tensor->data, first, part->scalars, part->values);
}

// Hands over the part's sums, and clears them for the next group.
static void emit(Reference *reference, const TermsRule *rule, const Portion *part, int output,
                 int64_t group) {
    int64_t first = part->is_shared ? 0 : group * part->scalars;
    if (part->integers) {
        Tile run = {output, first, part->scalars, .integers = (const int64_t *)part->integers};
        reference_emit_integers(reference, run, rule->integer_type);
        memset(part->integers, 0, (size_t)part->scalars * sizeof *part->integers);
        return;
    }
    sums_emit(reference, output, first, part->scalars, part->sums);
    memset(part->sums, 0, (size_t)part->scalars * sizeof *part->sums);
}

static void run_group(Reference *reference, Terms *terms, int64_t group) {
    const TermsRule *rule = terms->rule;
    for (int i = 0; i < TERMS_MAX_INPUTS; i++)
        load(&terms->in[i], group);
    if (terms->is_backward)
        load(&terms->y, group);
    rule->list(terms, reference, group);
    if (reference_expired(reference, terms->y.scalars))
        return;
    if (!terms->is_backward)
        emit(reference, rule, &terms->y, 0, group);
    for (int i = 0; i < TERMS_MAX_INPUTS; i++)
        if (terms->in[i].sums && (!terms->in[i].is_shared || group == rule->groups - 1))
            emit(reference, rule, &terms->in[i], i, group);
}

static void run_groups(Reference *reference, Part groups, const void *context) {
    const TermsRule *rule = context;
    const Problem *problem = reference->problem;
    bool backward = problem->backward;
    const Tensor *y = problem_result(problem);
    Terms terms = {rule, backward, dtype_info(y->dtype)->parts,
                   .y = portion_of(reference, rule, y, false, backward, !backward)};
    for (int i = 0; i < MIN(problem->in_count, TERMS_MAX_INPUTS); i++)
        if (reference->in[i])
            terms.in[i] = portion_of(reference, rule, reference->in[i], rule->is_shared[i], true,
                                     backward && reference->out[i]);
    for (int64_t group = groups.first; group < groups.end && !reference->has_expired; group++)
        run_group(reference, &terms, group);
}

void terms_run(Reference *reference, const TermsRule *rule) {
    bool backward = reference->problem->backward, sums_over_groups = false;
    int64_t count = tensor_count(problem_result(reference->problem));
    for (int i = 0; i < TERMS_MAX_INPUTS; i++)
        sums_over_groups |= backward && rule->is_shared[i];
    if (count == 0)
        reference_emit_all_zeros(reference);
    else if (sums_over_groups)
        run_groups(reference, (Part){.end = rule->groups}, rule);
    else
        reference_split(reference, rule->groups, count / rule->groups, run_groups, rule);
}
