// The output's columns, weighted and added up, are `a` times those of `b`, plus those of `c`.
#include "operator/checksum.h"

#include "ops/gemm/gemm.h"

static void add_addend(Checksums *checksums, const Tensor *c, AxisView y, Tally tally) {
    int64_t columns = c->shape.rank ? c->shape.sizes[c->shape.rank - 1] : 1;
    int64_t rows = tensor_count(c) / columns;
    uint64_t *sums = ARENA_NEW(tally.arena, uint64_t, rows), all_weights = 0;
    for (int64_t j = 0; j < y.length; j++)
        all_weights += tally.weights[j];
    checksums_add(checksums, CHECKSUM_ADDEND, 0, (AxisView){rows, columns, 1},
                  columns == 1 ? &all_weights : tally.weights, sums);
    for (int64_t i = 0; i < y.outer; i++)
        tally.sums[i] += sums[i % rows];
}

// Of a matrix that is added up along its rows, which are its columns if it is stored transposed.
static AxisView fold_of(const Tensor *matrix, bool is_turned) {
    const int64_t *sizes = matrix->shape.sizes;
    return is_turned ? (AxisView){1, sizes[0], sizes[1]} : (AxisView){sizes[0], sizes[1], 1};
}

bool gemm_checksum(const Problem *problem, Checksums *checksums) {
    AxisView a = fold_of(problem->in[0], attrs_int(problem->attrs, "transA"));
    AxisView b = fold_of(problem->in[1], attrs_int(problem->attrs, "transB"));
    AxisView y = fold_of(problem->out[0], false);
    Tally tally;
    if (!checksums_begin(checksums, y, &tally))
        return false;
    checksums_add(checksums, CHECKSUM_FIRST, 0, a, checksums_weigh_second(checksums, b),
                  tally.sums);
    if (problem->in[2])
        add_addend(checksums, problem->in[2], y, tally);
    return true;
}
