#include "ops/attention/block.h"

static void emit_present(const Block *block, void *context) {
    (void)context;
    for (int i = 0; i < 2; i++) {
        int64_t size = block->keys * block->cache[i].columns;
        int64_t first = (block->sequence->sample * block->fresh[i].heads + block->kv_head) * size;
        if (block->reference->out[OUT_PRESENT_KEY + i])
            reference_emit(block->reference,
                           (Tile){OUT_PRESENT_KEY + i, first, size, block->cache[i].data});
    }
}

// A kernel may skip a masked value, and may rescale an infinite one by 0. So NaN is certain only
// if it comes from the weights, or from a value that the query sees.
static bool is_surely_nan(const Block *block, int64_t row, int64_t column) {
    const double *weights = block->weights + row * block->keys;
    const Matrix *values = &block->cache[1];
    for (int64_t j = 0; j < block->keys; j++)
        if (isnan(weights[j]) ||
            (!signbit(weights[j]) && isnan(values->data[j * values->columns + column])))
            return true;
    return false;
}

// An error in a score moves the denominator too, so it draws y toward that key's value or away from
// it. Gives the most that all of a row's can do to each element of y. It needs twice that room.
VECTORIZED static void add_up_gains(const Block *block, int64_t row, const double *y,
                                    double *restrict bounds) {
    const Matrix *values = &block->cache[1];
    const double *gains = block->gains + row * block->keys;
    int64_t columns = values->columns;
    double *restrict squares = bounds + columns;
    memset(bounds, 0, 2 * (size_t)columns * sizeof *bounds);
    for (int64_t j = 0; j < block->keys; j++) {
        for (int64_t i = 0; gains[j] != 0 && i < columns; i++) {
            double pull = gains[j] * fabs(values->data[j * columns + i] - y[i]);
            bounds[i] += pull;
            squares[i] += pull * pull;
        }
    }
    for (int64_t i = 0; block->reference->is_random && i < columns; i++)
        bounds[i] = lesser(BLEND_NORMS * sqrt(squares[i]), bounds[i]);
}

typedef struct Forward {
    Blend y;
    double *from_scores; // the room of add_up_gains()
} Forward;

static void emit_block(const Block *block, void *context) {
    Reference *reference = block->reference;
    Forward *forward = context;
    Blend *y = &forward->y;
    blend_clear(y, block->rows);
    blend_add(reference, y, matrix_dense(block->weights, block->rows, block->keys),
              block->weight_errors, block->cache[1]);
    for (int64_t row = 0; row < block->rows; row++) {
        const QueryRow *about = &block->about[row];
        int64_t first = block_offset(block, &block->y, row);
        y->count = about->seen;
        if (block->gains)
            add_up_gains(block, row, y->value + row * y->columns, forward->from_scores);
        for (int64_t i = 0; i < y->columns && !about->seen; i++) {
            if (about->must_be_zero && is_finite(y->value[row * y->columns + i]))
                reference_put(reference, OUT_Y, first + i, exactly(0));
            else
                reference_put_zero_or_nan(reference, OUT_Y, first + i);
        }
        for (int64_t i = 0; i < y->columns && about->seen; i++) {
            Estimate estimate = blend_estimate(reference, y, row * y->columns + i, 1);
            if (block->gains)
                estimate = estimate_widen(estimate, forward->from_scores[i] +
                                                        about->shared * fabs(estimate.value));
            if (block->cache_scales[1] != 1) // a scaled value may be stored as a subnormal
                estimate = estimate_widen(estimate, reference->model.underflow);
            if (about->is_unknown || (!is_finite(estimate.value) && !is_surely_nan(block, row, i)))
                estimate = within(estimate.value, UNKNOWN);
            reference_put(reference, OUT_Y, first + i, estimate);
        }
    }
    for (int64_t row = 0; reference->out[block->lse_output] && row < block->rows; row++)
        reference_put(reference, block->lse_output, block_row(block, row), block->about[row].lse);
}

typedef struct Walk {
    const Block *planned;
    void (*begin_head)(const Block *block, void *context);
} Walk;

static void forward_blocks(Reference *reference, Part blocks, const void *context) {
    const Walk *walk = context;
    Block block = block_begin(walk->planned, reference);
    Forward forward = {blend_new(reference, block.most_rows, block.y.size),
                       REFERENCE_SCRATCH(reference, double, 2 * block.y.size)};
    blocks_run(&block, &(BlockRule){walk->begin_head, .take = emit_block, .context = &forward},
               blocks.first, blocks.end);
}

void blocks_forward(const Block *block, void (*begin_head)(const Block *block, void *context)) {
    reference_split(block->reference, blocks_before(block, block_kv_heads(block)),
                    block_cost(block), forward_blocks, &(Walk){block, begin_head});
}

void attention_forward(Reference *reference) {
    Block block;
    if (block_open(&block, reference))
        blocks_forward(&block, emit_present);
}
