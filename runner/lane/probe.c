#include "lane/probe.h"

#include "operator/model.h"

// Below this, the bound on random data is sharp enough to show all that a probe would.
enum { SHORTEST_PROBED = 256 };

static inline int sign_of(uint16_t draw) {
    return 1 - 2 * (draw & 1);
}

VECTORIZED static void sign(const uint16_t *draws, int64_t count, bool is_first, double *values) {
    (void)is_first;
    for (int64_t i = 0; i < count; i++)
        values[i] = sign_of(draws[i]);
}

VECTORIZED static void one_to_three(const uint16_t *draws, int64_t count, bool is_first,
                                    double *values) {
    (void)is_first;
    for (int64_t i = 0; i < count; i++)
        values[i] = 1 + draws[i] % 3;
}

// TF32 holds 11 bits. The other operand is mostly zeros, to keep long sums within f32's 24.
VECTORIZED static void twelve_bits(const uint16_t *draws, int64_t count, bool is_first,
                                   double *values) {
    for (int64_t i = 0; i < count; i++)
        values[i] =
            sign_of(draws[i]) * (is_first ? 2049 | (draws[i] & 2047) : draws[i] / 2 % 16 == 0);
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
           !problem->op->inputs[0].variadic;
}

static const Probe probes[] = {
    {"every value 1 or -1, where a lost term shows", is_float, sign},
    {"values from 1 to 3, where narrow partial sums show", is_half, one_to_three},
    {"odd numbers of 12 bits, where narrowed operands show", multiplies_f32, twelve_bits},
};

bool leaves_data_to_operator(const Case *test_case) {
    for (int i = 0; i < test_case->operand_count; i++)
        if (test_case->recipes[i].kind != RECIPE_OPERATOR || test_case->recipes[i].override_count)
            return false;
    return true;
}

const Probe *probe_next(const Probe *previous, const Case *test_case, int64_t longest_sum) {
    if (longest_sum < SHORTEST_PROBED || !leaves_data_to_operator(test_case))
        return NULL;
    for (const Probe *probe = previous ? previous + 1 : probes; probe < probes + LENGTH(probes);
         probe++)
        if (probe->suits(test_case))
            return probe;
    return NULL;
}

bool probe_applies(const Settings *settings, const Problem *problem) {
    for (int i = 0; i < problem->out_count; i++)
        if (problem->out[i] && settings->tolerances[i].kind != TOLERANCE_AUTO)
            return false;
    return sums_can_be_exact(problem, &settings->precision);
}

typedef struct Filling {
    const Probe *probe;
    Tensor *tensor;
    uint64_t key;
    bool is_first;
} Filling;

static void fill_part(Part part, void *context) {
    enum { BATCH = 512, DRAWS = 4 }; // the latter from 64 bits
    const Filling *filling = context;
    uint64_t bits[BATCH / DRAWS];
    uint16_t draws[BATCH];
    double values[BATCH];
    for (int64_t first = part.first; first < part.end; first += BATCH) {
        int64_t count = MIN(BATCH, part.end - first);
        fill_random_draws(filling->key, (uint64_t)first, DRAWS, DIVIDE_UP(count, DRAWS), bits);
        memcpy(draws, bits, (size_t)count * sizeof *draws);
        filling->probe->values(draws, count, filling->is_first, values);
        dtype_store(filling->tensor->dtype, filling->tensor->data, first, count, values);
    }
}

void probe_fill(const Probe *probe, const Case *test_case, Operand *operand, uint64_t key) {
    Tensor *tensor = &operand->tensor;
    // Going backward, dy is a factor of every product.
    bool is_first = test_case->problem.backward ? operand->role == ROLE_DY : operand->slot == 0;
    parallel_for(tensor_loop(tensor), fill_part, &(Filling){probe, tensor, key, is_first});
    tensor->is_random = false;
}
