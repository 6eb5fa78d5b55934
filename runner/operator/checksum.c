#include "operator/checksum.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "operator/model.h"
#include "tensor/fill.h"
#include "tensor/prefetch.h"

// Every number is smaller. The chance of a miss is at most this over 2^64.
enum { LIMIT = 1 << 24 };

// Short of the first two the reference is as quick. The third bounds the memory.
enum { FEWEST_OPERATIONS = 1 << 21, SHORTEST_AXIS = 16, MOST_SUMS = 1 << 21 };
enum { BATCH = 1024 };

typedef struct Source {
    const Tensor *tensor;
    atomic_int peak; // the largest magnitude so far, or LIMIT after any but a small whole number
} Source;

struct Checksums {
    Arena arena;
    uint64_t key;
    const Tensor *const *outputs;
    int output_count;
    Source inputs[CHECKSUM_INPUTS];

    Tally tally;
    const uint64_t *found; // the outputs' sums
    size_t size;           // of those, in bytes
    AxisView block;        // of the second factor
};

VECTORIZED static void load(Source *source, int64_t first, int64_t count, int32_t *values) {
    double reals[BATCH];
    int32_t peak = 0;
    int64_t others = 0;
    for (int64_t done = 0; done < count; done += BATCH) {
        int64_t size = MIN(BATCH, count - done);
        dtype_load(source->tensor->dtype, source->tensor->data, first + done, size, reals);
        tensor_prefetch(source->tensor, first + done + size, size);
        for (int64_t i = 0; i < size; i++) {
            int32_t whole = (int32_t)(fabs(reals[i]) < LIMIT ? reals[i] : 0);
            others += whole != reals[i];
            peak = MAX(peak, abs(whole));
            values[done + i] = whole;
        }
    }
    peak = others ? LIMIT : peak;
    int known = source->peak;
    while (known < peak && !atomic_compare_exchange_weak(&source->peak, &known, peak))
        continue;
}

void checksums_load(Checksums *checksums, int slot, int64_t first, int64_t count, int32_t *values) {
    load(&checksums->inputs[slot], first, count, values);
}

// What lies side by side: the scalars of one sum if `inner` is 1, and else one scalar of several.
static int64_t row_length(AxisView fold) {
    return fold.inner == 1 ? fold.length : fold.inner;
}

typedef struct Weighing {
    Source *source;
    int64_t first;
    AxisView fold;
    const uint64_t *weights;
    uint64_t *sums;
} Weighing;

VECTORIZED static void weigh_part(Part outers, void *context) {
    const Weighing w = *(Weighing *)context;
    int64_t length = row_length(w.fold), rows = w.fold.length * w.fold.inner / length;
    int32_t values[BATCH];
    for (int64_t row = outers.first * rows; row < outers.end * rows; row++) {
        uint64_t *restrict sums = w.sums + row / rows * w.fold.inner;
        for (int64_t done = 0; done < length; done += BATCH) {
            int64_t count = MIN(BATCH, length - done);
            load(w.source, w.first + row * length + done, count, values);
            if (w.fold.inner == 1) {
                uint64_t sum = 0;
                for (int64_t i = 0; i < count; i++)
                    sum += w.weights[done + i] * (uint64_t)values[i];
                *sums += sum;
            } else {
                uint64_t weight = w.weights[row % rows];
                for (int64_t i = 0; i < count; i++)
                    sums[done + i] += weight * (uint64_t)values[i];
            }
        }
    }
}

static void weigh(Weighing weighing) {
    AxisView fold = weighing.fold;
    parallel_for((Loop){fold.outer, DIVIDE_UP(PARALLEL_GRAIN, fold.length * fold.inner)},
                 weigh_part, &weighing);
}

void checksums_add(Checksums *checksums, int slot, int64_t first, AxisView fold,
                   const uint64_t *weights, uint64_t *sums) {
    weigh((Weighing){&checksums->inputs[slot], first, fold, weights, sums});
}

bool checksums_begin(Checksums *checksums, AxisView of_output, Tally *tally) {
    Arena *arena = &checksums->arena;
    int64_t count = of_output.outer * of_output.inner;
    if (of_output.length < SHORTEST_AXIS || MAX(count, of_output.length) > MOST_SUMS)
        return false;
    uint64_t *weights = ARENA_NEW(arena, uint64_t, of_output.length);
    fill_random_draws(checksums->key, 0, 1, of_output.length, weights);
    uint64_t *found = ARENA_NEW(arena, uint64_t, count), *sums = ARENA_NEW(arena, uint64_t, count);
    checksums->found = found;
    checksums->size = (size_t)count * sizeof *sums;
    for (int i = 0; i < checksums->output_count; i++) {
        Source output = {checksums->outputs[i]};
        weigh((Weighing){&output, 0, of_output, weights, i ? sums : found});
        // Past the digits of their type, results have most likely been rounded.
        double held = ldexp(1, dtype_info(output.tensor->dtype)->precision);
        if (output.peak >= lesser(held, LIMIT) || (i && memcmp(sums, found, checksums->size) != 0))
            return false;
        memset(sums, 0, checksums->size);
    }
    *tally = checksums->tally = (Tally){weights, sums, arena};
    return true;
}

const uint64_t *checksums_weigh_second(Checksums *checksums, AxisView block) {
    Source *second = &checksums->inputs[CHECKSUM_SECOND];
    int64_t count = tensor_count(second->tensor) / block.length;
    uint64_t *sums = ARENA_NEW(&checksums->arena, uint64_t, count);
    checksums->block = block;
    block.outer = count / block.inner;
    weigh((Weighing){second, 0, block, checksums->tally.weights, sums});
    return sums;
}

// The most that the magnitudes of one result's second factors add up to.
static double heaviest_factors(Checksums *checksums) {
    Source *second = &checksums->inputs[CHECKSUM_SECOND];
    AxisView block = checksums->block;
    int64_t length = row_length(block), rows = block.outer * block.length * block.inner / length;
    int64_t *totals = ARENA_NEW(&checksums->arena, int64_t, block.length), heaviest = 0;
    int32_t values[BATCH];
    for (int64_t row = 0; row * length < tensor_count(second->tensor); row++) {
        if (row % rows == 0)
            memset(totals, 0, (size_t)block.length * sizeof *totals);
        for (int64_t done = 0; done < length; done += BATCH) {
            int64_t count = MIN(BATCH, length - done), step = block.inner == 1;
            int64_t *total = totals + (step ? done : row % block.length);
            load(second, row * length + done, count, values);
            for (int64_t i = 0; i < count; i++) {
                total[i * step] += abs(values[i]);
                heaviest = MAX(heaviest, total[i * step]);
            }
        }
    }
    return (double)heaviest;
}

// Whether every result is exact in any order of adding, and the reference would know it. That may
// overstate the terms' magnitudes by up to half of what it takes for exact.
static bool is_exact(Checksums *checksums, const Precision *precision) {
    double first = checksums->inputs[CHECKSUM_FIRST].peak;
    double second = checksums->inputs[CHECKSUM_SECOND].peak;
    double addend = checksums->inputs[CHECKSUM_ADDEND].peak;
    double room = 1 / greater(1.0 / LIMIT, precision->accumulate) / 2 - addend;
    double terms = (double)(checksums->block.outer * checksums->block.inner);
    return greater(first, second) < LIMIT &&
           (first * second * terms < room || first * heaviest_factors(checksums) < room);
}

bool checksums_prove(const Problem *problem, const Precision *precision, uint64_t key,
                     const Tensor *const *outputs, int count) {
    const Operator *op = problem->op;
    if (!op->checksum || problem->backward || op->operations(problem) < FEWEST_OPERATIONS ||
        problem->step_count || problem->write_add[0] || !sums_can_be_exact(problem, precision))
        return false;
    Checksums checksums = {.key = key, .outputs = outputs, .output_count = count};
    for (int i = 0; i < MIN(problem->in_count, CHECKSUM_INPUTS); i++)
        checksums.inputs[i].tensor = problem->in[i];
    bool is_proved = op->checksum(problem, &checksums) &&
                     memcmp(checksums.found, checksums.tally.sums, checksums.size) == 0 &&
                     is_exact(&checksums, precision);
    arena_free(&checksums.arena);
    return is_proved;
}
