#include "lane/memory.h"

#include "lane/widen.h"

enum {
    // A worker hands over a larger output's pages, or frees them as it sends it.
    SMALL_OUTPUTS = 32 << 20,
    BYTES_AN_ENTRY = 24, // a sparse entry's indices: drawn, kept, and in the worker

    // The blocks that a reference's thread works in, which stop growing with the case.
    BLOCKS_A_THREAD = 16 << 20,
    BLOCKS_A_SCALAR = 8,
};

typedef struct Sizes {
    double sent, outputs; // dense, as the lane holds them
    double in_worker;
    double scalars;
} Sizes;

static double laid_out(const Operand *operand) {
    const Tensor *tensor = &operand->tensor;
    double dense = (double)tensor_bytes(tensor);
    if (tensor->sparse)
        return dense + (double)sizeof(int32_t) * (double)tensor->shape.sizes[0];
    double body = (double)operand->layout.extent * dtype_info(tensor->dtype)->size;
    double own = operand->shares != NOT_SHARED   ? 0
                 : dtype_bits(tensor->dtype) < 8 ? 1.5 * body
                                                 : body;
    if (layout_is_contiguous(&operand->layout, &tensor->shape))
        return own;
    // It is packed from a dense copy, or unpacked to one; and once more to inspect its padding.
    bool is_output = operand->role == ROLE_OUTPUT;
    bool is_padded = memcmp(operand->layout.padded, tensor->shape.sizes,
                            (size_t)tensor->shape.rank * sizeof(int64_t)) != 0;
    return own + dense * (operand_is_sent(operand) + is_output) + (is_padded ? body : 0);
}

static Sizes sizes_of(const Case *test_case) {
    Sizes sizes = {0};
    for (int i = 0; i < test_case->operand_count; i++) {
        const Operand *operand = &test_case->operands[i];
        const Tensor *tensor = &operand->tensor;
        double dense = (double)tensor_bytes(tensor);
        sizes.sent += operand_is_sent(operand) ? dense : 0;
        sizes.sent += tensor->sparse ? BYTES_AN_ENTRY * (double)tensor->sparse->count : 0;
        sizes.outputs += operand->role == ROLE_OUTPUT ? dense : 0;
        sizes.in_worker += laid_out(operand);
        sizes.scalars += (double)tensor_scalars(tensor);
    }
    return sizes;
}

static double reference_memory(const Bout *bout, double scalars, int threads) {
    const Problem *problem = &bout->test_case->problem;
    if (bout->test_case->invalid)
        return 0;
    double blocks = MIN(BLOCKS_A_SCALAR * scalars, (double)BLOCKS_A_THREAD * threads);
    return blocks + (problem->op->scratch ? problem->op->scratch(problem, threads) : 0);
}

static int sets_of_outputs(const Entry *entry) {
    return entry->is_decided ? 0 : 1 + (entry->settings.expect.outputs != NULL);
}

// A kernel runs beside the outputs of those before it, and the reference beside them all.
double memory_needed(const Bout *bout, const Entry *earlier, const Entry *entry, int threads) {
    const Case *test_case = bout->test_case;
    int kept = bout->baseline != NULL;
    int own = bout->baseline ? bout->baseline->implementation->bytes_a_scalar : 0;
    bool repeats = false;
    for (const Entry *each = earlier; each <= entry; each++) {
        if (each->is_decided)
            continue;
        kept += sets_of_outputs(each);
        own = MAX(own, each->implementation->bytes_a_scalar);
        repeats |= each->settings.expect.repeats > 1;
    }
    Sizes sizes = sizes_of(test_case);
    int beside_kernel = kept - 1 + repeats + bout->lane->config.bench;
    double running = beside_kernel * sizes.outputs + sizes.in_worker + own * sizes.scalars +
                     2 * MIN(sizes.outputs, SMALL_OUTPUTS);
    double judging = kept * sizes.outputs + reference_memory(bout, sizes.scalars, threads) +
                     MIN(sizes.in_worker, SMALL_OUTPUTS);
    bool is_widened = bout->baseline && baseline_is_widened(test_case->baseline);
    return sizes.sent + MAX(running, judging) + (is_widened ? widened_memory(test_case) : 0);
}

bool memory_allows_replay(const Case *test_case) {
    return sizes_of(test_case).outputs <= SMALL_OUTPUTS;
}
