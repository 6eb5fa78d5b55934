#include "operator/rework.h"
#include "ops/top_k/ranking.h"
#include "ops/top_k/top_k.h"
#include "tensor/fill.h"

// A kernel that keeps too few of each lane or block loses a runner-up that lies in the winner's: a
// power of two before the last element, or next to the first.
static void add_runner_up(const Ranking *ranking, Tensor *x, int64_t row, bool wins_last) {
    const RowGrid *grid = &ranking->grid;
    int64_t winner = wins_last ? grid->length - 1 : 0;
    int64_t second = wins_last ? winner - (int64_t)ldexp(1, ilogb((double)winner)) : 1;
    double best = tensor_get(x, row_element(grid, row, winner));
    tensor_set(x, row_element(grid, row, second), best + (ranking->is_largest ? -1 : 1));
}

// Of every four rows, one has a winner last, one has it first, and one lies wholly on the losing
// side of zero, every other time near the end of the range.
static void expose_rows(const Problem *problem, Tensor *x, uint64_t key, Part rows) {
    Ranking ranking = ranking_of(problem);
    const RowGrid *grid = &ranking.grid;
    double far = (dtype_is_whole(x->dtype) ? 32 : 8) * (ranking.is_largest ? 1 : -1);
    double remote = copysign(remote_magnitude(problem, x), -far);
    int64_t turn = (int64_t)(fill_random_bits(key, 0) % 4);
    for (int64_t row = rows.first; row < rows.end; row++) {
        int64_t number = row + problem->first_row, kind = (number + turn) % 4,
                at = row_start(grid, row);
        for (int64_t i = 0; i < grid->length && kind < 3; i++, at += grid->inner) {
            bool wins = i == (kind ? 0 : grid->length - 1);
            double shift =
                (x->dtype & DTYPES_UNSIGNED ? fabs(far) : 0) + (kind == 2 ? -far : wins * far);
            if (kind == 2 && remote != 0 && number / 4 % 2 == 0)
                tensor_set(x, at, made_remote(tensor_get(x, at), remote));
            else if (shift != 0)
                tensor_set(x, at, tensor_get(x, at) + shift);
        }
        if (kind < 2 && grid->length > 2)
            add_runner_up(&ranking, x, row, kind == 0);
        // The fourth kind of row has two equal winners.
        if (kind == 3 && !dtype_is_whole(x->dtype)) {
            double best = tensor_get(x, at) + far;
            tensor_set(x, at + grid->length / 3 * grid->inner, best);
            tensor_set(x, at + grid->length * 2 / 3 * grid->inner, best);
        }
    }
}

RowKinds top_k_row_kinds(const Problem *problem) {
    RowGrid grid = ranking_of(problem).grid;
    return (RowKinds){grid.outer * grid.inner, 4};
}

void top_k_expose(const Problem *problem, int slot, uint64_t key) {
    RowGrid grid = ranking_of(problem).grid;
    rework_items(problem, problem->in[slot], key, grid.outer * grid.inner, expose_rows);
}
