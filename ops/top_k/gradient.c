// Each dy goes to the element that has its rank. Ties, and an unsorted y, leave a kernel a choice.
#include "ops/top_k/ranking.h"
#include "ops/top_k/top_k.h"

// The least and the greatest dy of some ranks.
typedef struct Range {
    double low, high;
} Range;

static Range range_of(const double *dy, int64_t first, int64_t end) {
    Range range = {dy[first], dy[first]};
    for (int64_t i = first; i < end; i++)
        range = isnan(dy[i]) || isnan(range.low)
                    ? (Range){NAN, NAN}
                    : (Range){lesser(range.low, dy[i]), greater(range.high, dy[i])};
    return range;
}

// One row going backward.
typedef struct Route {
    const Ranking *ranking;
    int64_t row, count;
    Candidate *list; // as rank_row() leaves it
    int64_t *owners; // the element that has each rank
    Candidate *room; // for twice the row
    double *dy;
} Route;

static int64_t end_of_tie(const Route *route, int64_t first) {
    int64_t end = first;
    while (end < route->count && route->list[end].key == route->list[first].key)
        end++;
    return end;
}

static double dy_of_rank(const Route *route, int64_t rank) {
    return rank < route->ranking->chosen.length ? route->dy[rank] : 0;
}

// Hands out some ranks among their owners in the way that comes nearest to a kernel's `dx`. Going
// `by_size` settles only which of them are left out.
static void follow_ranks(Route *route, const Tensor *dx, int64_t first, int64_t end, bool by_size) {
    int64_t count = end - first;
    Candidate *ranks = route->room, *elements = route->room + count;
    for (int64_t i = 0; i < count; i++) {
        int64_t rank = first + i, owner = route->owners[rank];
        double given = tensor_get(dx, row_element(&route->ranking->grid, route->row, owner));
        ranks[i] = (Candidate){by_size ? 0 : real_key(dy_of_rank(route, rank)), rank};
        elements[i] = (Candidate){real_key(by_size ? -fabs(given) : given), owner};
    }
    sort_candidates(ranks, count);
    sort_candidates(elements, count);
    for (int64_t i = 0; i < count; i++)
        route->owners[ranks[i].index] = elements[i].index;
}

static void follow_gradient(Route *route, const Problem *problem) {
    const Ranking *ranking = route->ranking;
    for (int64_t first = 0, end; first < route->count && !problem->demands_usual_ties;
         first = end) {
        end = end_of_tie(route, first);
        follow_ranks(route, problem->answers, first, end, !ranking->is_sorted);
    }
    if (!ranking->is_sorted)
        follow_ranks(route, problem->answers, 0, ranking->chosen.length, false);
}

// Each element may get the dy of any rank that it may have had, and 0 if it may have been left out.
// Its value, which is all that a stated tolerance sees, is that of the rank that it owns.
static void route_row(const Route *route, Estimate *dx) {
    const Ranking *ranking = route->ranking;
    int64_t k = ranking->chosen.length, step = ranking->grid.inner;
    for (int64_t rank = 0; rank < route->count; rank++)
        dx[route->owners[rank] * step] = exactly(dy_of_rank(route, rank));
    Range any = range_of(route->dy, 0, k);
    for (int64_t first = 0, end; first < route->count; first = end) {
        end = end_of_tie(route, first);
        Range range = ranking->is_sorted ? range_of(route->dy, first, MIN(end, k)) : any;
        bool has_choice = end - first > 1 || (!ranking->is_sorted && k > 1);
        if (end > k)
            range = (Range){lesser(0, range.low), greater(0, range.high)};
        for (int64_t i = first; i < end && has_choice; i++) {
            Estimate *its = &dx[route->list[i].index * step];
            *its = is_finite(range.high - range.low) ? between(its->value, range.low, range.high)
                                                     : within(its->value, UNKNOWN);
        }
    }
}

static void rank_gradients(Route *route, const Problem *problem) {
    const Ranking *ranking = route->ranking;
    for (int64_t i = 0; i < ranking->chosen.length; i++)
        route->dy[i] = tensor_get(problem->dy[0], row_element(&ranking->chosen, route->row, i));
    route->count = rank_row(ranking, route->row, route->list);
    for (int64_t i = 0; i < route->count; i++)
        route->owners[i] = route->list[i].index;
    if (problem->answers && !problem->write_add[0])
        follow_gradient(route, problem);
}

void top_k_backward(Reference *reference) {
    Ranking ranking = ranking_of(reference->problem);
    const RowGrid *grid = &ranking.grid;
    int64_t k = ranking.chosen.length, size = grid->length * grid->inner;
    Route route = {&ranking, .list = REFERENCE_SCRATCH(reference, Candidate, grid->length),
                   .owners = REFERENCE_SCRATCH(reference, int64_t, grid->length),
                   .room = REFERENCE_SCRATCH(reference, Candidate, 2 * grid->length),
                   .dy = REFERENCE_SCRATCH(reference, double, k + 1)};
    Estimate *dx = REFERENCE_SCRATCH(reference, Estimate, size);
    for (int64_t slab = 0; slab < grid->outer && !reference_expired(reference, size); slab++) {
        memset(dx, 0, (size_t)size * sizeof *dx);
        for (int64_t column = 0; k > 0 && column < grid->inner; column++) {
            route.row = slab * grid->inner + column;
            rank_gradients(&route, reference->problem);
            route_row(&route, dx + column);
        }
        for (int64_t i = 0; i < size; i++)
            reference_put(reference, 0, slab * size + i, dx[i]);
    }
}
