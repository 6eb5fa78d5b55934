// The output's columns, weighted and added up, are `a` times those of `b`.
#include "operator/checksum.h"

#include "ops/matmul/matmul.h"

bool matmul_checksum(const Problem *problem, Checksums *checksums) {
    Stack a = matmul_stack(&problem->in[0]->shape, true);
    Stack b = matmul_stack(&problem->in[1]->shape, false);
    Shape batch;
    shape_broadcast(&a.batch, &b.batch, &batch);
    Tally tally;
    if (!checksums_begin(checksums, (AxisView){shape_count(&batch) * a.rows, b.columns, 1}, &tally))
        return false;
    const uint64_t *columns = checksums_weigh_second(checksums, (AxisView){b.rows, b.columns, 1});
    int64_t index[MAX_RANK] = {0};
    do {
        int64_t first = matmul_matrix_number(&a, &batch, index) * a.rows * a.columns;
        checksums_add(checksums, CHECKSUM_FIRST, first, (AxisView){a.rows, a.columns, 1},
                      columns + matmul_matrix_number(&b, &batch, index) * b.rows, tally.sums);
        tally.sums += a.rows;
    } while (shape_next(&batch, index));
    return true;
}
