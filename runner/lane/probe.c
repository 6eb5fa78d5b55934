#include "lane/probe.h"

#include "operator/model.h"

// Below this, the bound on random data is sharp enough to show all that a probe would.
enum { SHORTEST_PROBED = 256 };

enum { BATCH = 512 };

static inline int sign_of(const ProbeValues *values, uint16_t bits) {
    return 1 - 2 * (bits & values->is_signed);
}

// None is 0, so that every term counts.
VECTORIZED static void two_values(const ProbeValues *values, const uint16_t *bits, int64_t count,
                                  double *restrict to) {
    double other = values->is_signed ? -1 : 2;
    for (int64_t i = 0; i < count; i++)
        to[i] = bits[i] & 1 ? other : 1;
}

VECTORIZED static void one_to_three(const ProbeValues *values, const uint16_t *bits, int64_t count,
                                    double *restrict to) {
    (void)values;
    for (int64_t i = 0; i < count; i++)
        to[i] = 1 + bits[i] % 3;
}

// TF32 holds 11 bits. The other operand is mostly zeros, to keep long sums within f32's 24.
VECTORIZED static void twelve_bits(const ProbeValues *values, const uint16_t *bits, int64_t count,
                                   double *restrict to) {
    for (int64_t i = 0; i < count; i++)
        to[i] = sign_of(values, bits[i]) *
                (values->is_first ? 2049 | (bits[i] & 2047) : bits[i] / 2 % 16 == 0);
}

static Dtype input_dtype(const Case *test_case) {
    return dtype_info(test_case->operands[0].tensor.dtype)->scalar;
}

static bool is_float(const Case *test_case) {
    return input_dtype(test_case) & DTYPES_FLOAT;
}

static bool is_half(const Case *test_case) {
    return input_dtype(test_case) & (OPSPEC_F16 | OPSPEC_BF16);
}

static bool multiplies_f32(const Case *test_case) {
    const Problem *problem = &test_case->problem;
    return input_dtype(test_case) == OPSPEC_F32 && problem->in_count > 1 &&
           (!problem->op->inputs[0].variadic || problem->op->operations);
}

static const Probe probes[] = {
    {"every value one of two, where a lost term shows", is_float, two_values},
    {"three values of one sign, where narrow partial sums show", is_half, one_to_three},
    {"odd numbers of 12 bits, where narrowed operands show", multiplies_f32, twelve_bits},
};

Domain operand_domain(const Case *test_case, int index) {
    const Operand *operand = &test_case->operands[index];
    const Recipe *recipe = &test_case->recipes[index];
    const Fill *fill = &recipe->fill;
    if (!operand_has_data(operand) || operand->shares != NOT_SHARED)
        return (Domain){0};
    if (recipe->kind == RECIPE_OPERATOR || recipe->is_example)
        return (Domain){true, true, -INFINITY, INFINITY};
    if (recipe->kind != RECIPE_FILL || !(operand->tensor.dtype & (DTYPES_FLOAT | DTYPES_COMPLEX)))
        return (Domain){0};
    double reach = 3 * fill->reals[1];
    if (fill->kind == FILL_NORMAL)
        return (Domain){false, true, fill->reals[0] - reach, fill->reals[0] + reach};
    if (fill->kind == FILL_UNIFORM)
        return (Domain){false, true, fill->reals[0], fill->reals[1]};
    return (Domain){0};
}

static bool fits_any_operand(const Probe *probe, const Case *test_case) {
    for (int i = 0; i < test_case->operand_count; i++)
        if (probe_fit(probe, test_case, i, &(ProbeValues){0}))
            return true;
    return false;
}

const Probe *probe_next(const Probe *previous, const Case *test_case, int64_t longest_sum) {
    if (longest_sum < SHORTEST_PROBED)
        return NULL;
    for (const Probe *probe = previous ? previous + 1 : probes; probe < probes + LENGTH(probes);
         probe++)
        if (probe->suits(test_case) && fits_any_operand(probe, test_case))
            return probe;
    return NULL;
}

// The least and the greatest whole number that the probe draws: these bits give both.
static void find_ends(const ProbeValues *values, double *least, double *greatest) {
    static const uint16_t bits[] = {0, 1, 2, 2046, 2047};
    double drawn[LENGTH(bits)];
    values->probe->draw(values, bits, LENGTH(bits), drawn);
    *least = *greatest = drawn[0];
    for (size_t i = 1; i < LENGTH(bits); i++) {
        *least = lesser(*least, drawn[i]);
        *greatest = greater(*greatest, drawn[i]);
    }
}

// Finds the largest step up to 1 that puts all values into the range, as near zero as they go.
static bool find_step(ProbeValues *values, Dtype dtype, double low, double high) {
    double least, greatest;
    find_ends(values, &least, &greatest);
    for (int halvings = 0; ldexp(1, -halvings) >= FINEST_EXACT_STEP; halvings++) {
        double step = ldexp(1, -halvings);
        double shift = values->is_signed ? 0 : greater(ceil(low / step) - least, 0);
        double bottom = (least + shift) * step, top = (greatest + shift) * step;
        if (bottom >= low && top <= high && dtype_spacing(dtype, top) <= step) {
            values->shift = shift;
            values->step = step;
            return true;
        }
    }
    return false;
}

bool probe_fit(const Probe *probe, const Case *test_case, int index, ProbeValues *values) {
    const Operand *operand = &test_case->operands[index];
    Domain domain = operand_domain(test_case, index);
    // Going backward, dy is a factor of every product.
    bool is_first = test_case->problem.backward ? operand->role == ROLE_DY
                                                : operand->role == ROLE_INPUT && operand->slot == 0;
    *values = (ProbeValues){probe, is_first, .is_signed = true, .step = 1};
    if (domain.is_default || !domain.is_drawn)
        return domain.is_default && !operand->fixed_type;
    Dtype dtype = dtype_info(operand->tensor.dtype)->scalar;
    if (find_step(values, dtype, domain.low, domain.high))
        return true;
    values->is_signed = false;
    if (find_step(values, dtype, domain.low, domain.high))
        return true;
    bool fits_negated = find_step(values, dtype, -domain.high, -domain.low);
    values->step = -values->step;
    return fits_negated;
}

typedef struct Filling {
    const ProbeValues *values;
    Tensor *tensor;
    uint64_t key;
} Filling;

VECTORIZED static void fill_part(Part part, void *context) {
    enum { DRAWS = 4 }; // from 64 bits
    const Filling *filling = context;
    const ProbeValues values = *filling->values;
    uint64_t words[BATCH / DRAWS];
    uint16_t bits[BATCH];
    double drawn[BATCH];
    for (int64_t first = part.first; first < part.end; first += BATCH) {
        int64_t count = MIN(BATCH, part.end - first);
        fill_random_draws(filling->key, (uint64_t)first, DRAWS, DIVIDE_UP(count, DRAWS), words);
        memcpy(bits, words, (size_t)count * sizeof *bits);
        values.probe->draw(&values, bits, count, drawn);
        for (int64_t i = 0; i < count; i++)
            drawn[i] = (drawn[i] + values.shift) * values.step;
        dtype_store(filling->tensor->dtype, filling->tensor->data, first, count, drawn);
    }
}

void probe_fill(const ProbeValues *values, Tensor *tensor, uint64_t key) {
    parallel_for(tensor_loop(tensor), fill_part, &(Filling){values, tensor, key});
    tensor->is_random = false;
}
