// The blocks of `dynamic_quantize` take turns at kinds of data.
#include "operator/rework.h"
#include "ops/conversion/conversion.h"
#include "tensor/fill.h"

typedef enum Kind { TIES, PEAK_LAST, TINY, ZEROS, PEAK_FIRST, NEGATIVE, LARGE, KINDS } Kind;

RowKinds dynamic_quantize_kinds(const Problem *problem) {
    BlockGrid grid = dynamic_grid(problem->attrs, problem->in[X]);
    return (RowKinds){grid.count[0] * grid.count[1], KINDS};
}

// A tie is exact only where the scale is a power of two, so the peak must make it one.
static double among_ties(Dtype to, double x, bool is_peak, uint64_t dice) {
    double highest = dtype_info(to)->highest, steps = fmod(x * highest / 3, 0.8 * highest);
    steps = is_peak ? copysign(highest, x) : dice_roll(&dice, 4) ? tie_near(to, steps) : steps;
    return ldexp(steps, 1 - ilogb(highest));
}

static double of_kind(Kind kind, Dtype from, double x, bool is_first, bool is_last, uint64_t dice) {
    switch (kind) {
    case PEAK_LAST:
        return is_last ? -6 - fabs(x) : x;
    case PEAK_FIRST:
        return is_first ? 6 + fabs(x) : x;
    case TINY: // yet far above the 1e-10 with which kernels guard against a block of zeros
        return ldexp(x, from == OPSPEC_F16 ? -12 : -20);
    case NEGATIVE: // and of many magnitudes, down to the codes that are subnormal
        return -ldexp(fabs(x), -dice_roll(&dice, 20));
    case LARGE:
        return ldexp(x, from == OPSPEC_F16 ? 12 : 20);
    default:
        return 0;
    }
}

static void rework_blocks(const Problem *problem, Tensor *x, uint64_t key, Part blocks) {
    BlockGrid grid = dynamic_grid(problem->attrs, x);
    // A row of as many blocks as there are kinds would give each column of blocks only one.
    int64_t shift = grid.count[1] % KINDS == 0;
    for (int64_t number = blocks.first; number < blocks.end; number++) {
        Block block = dynamic_block(&grid, x, number);
        Kind kind = (Kind)((problem->first_row + number + number / grid.count[1] * shift) % KINDS);
        int64_t count = block.rows * block.columns;
        int64_t peak = (int64_t)(fill_random_bits(~key, (uint64_t)number) % (uint64_t)count);
        for (int64_t i = 0; i < count; i++) {
            int64_t at = block_element(block, x, i);
            double value = tensor_get(x, at);
            uint64_t dice = fill_random_bits(key, (uint64_t)at);
            tensor_set(x, at,
                       kind == TIES ? among_ties(problem->out[0]->dtype, value, i == peak, dice)
                                    : of_kind(kind, x->dtype, value, i == 0, i == count - 1, dice));
        }
    }
}

void dynamic_quantize_expose(const Problem *problem, int slot, uint64_t key) {
    rework_items(problem, problem->in[slot], key, dynamic_quantize_kinds(problem).rows,
                 rework_blocks);
}
