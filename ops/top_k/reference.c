#include <stdlib.h>

#include "operator/choice.h"
#include "operator/infer.h"
#include "operator/review.h"
#include "operator/rework.h"
#include "operator/rows.h"
#include "ops/top_k/top_k.h"
#include "tensor/bits.h"
#include "tensor/fill.h"

// An element of a row, with a key that is less the better the element is.
typedef struct Candidate {
    uint64_t key;
    int64_t index;
} Candidate;

typedef struct Ranking {
    const Tensor *x;
    RowGrid grid, chosen; // the rows of x and of y
    bool is_largest, is_sorted;
    const Model *model;
    bool y_is_plain; // nothing was done to the values after they were chosen
    int64_t *best;   // the usual `indices`
} Ranking;

static Ranking ranking_of(const Problem *problem) {
    const Tensor *x = problem->in[0];
    int axis = axis_from_front(attrs_int(problem->attrs, "axis"), x->shape.rank);
    RowGrid grid = row_grid(&x->shape, axis, axis + 1);
    return (Ranking){x,
                     grid,
                     {grid.outer, attrs_int(problem->attrs, "k"), grid.inner, grid.run},
                     attrs_int(problem->attrs, "largest"),
                     attrs_int(problem->attrs, "sorted")};
}

static int64_t place(const RowGrid *grid, int64_t row, int64_t index) {
    return row_start(grid, row) + index * grid->inner;
}

static const uint64_t top_bit = (uint64_t)1 << 63;

static uint64_t real_key(double value) {
    if (isnan(value))
        return UINT64_MAX;
    return value < 0 ? ~double_bits(value) : double_bits(value) | top_bit;
}

// Orders any real type exactly, with NaN as the greatest and the two zeros equal.
static uint64_t order_key(const Tensor *x, int64_t scalar) {
    if (!dtype_is_whole(x->dtype))
        return real_key(tensor_get(x, scalar));
    int64_t integer;
    dtype_load_integers(x->dtype, x->data, scalar, 1, &integer);
    return (uint64_t)integer ^ (x->dtype == OPSPEC_U64 ? 0 : top_bit);
}

static Candidate candidate(const Ranking *ranking, int64_t start, int64_t index) {
    uint64_t key = order_key(ranking->x, start + index * ranking->grid.inner);
    return (Candidate){ranking->is_largest ? ~key : key, index};
}

static int compare_candidates(const void *left, const void *right) {
    const Candidate *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void sort(Candidate *candidates, int64_t count) {
    qsort(candidates, (size_t)count, sizeof *candidates, compare_candidates);
}

// Sorts the best k of a row, and all that tie with the last of them, to the front of `list`, which
// has room for the row. Gives their number. Most of a long row is never sorted.
static int64_t rank_row(const Ranking *ranking, int64_t row, Candidate *list) {
    int64_t start = row_start(&ranking->grid, row), k = ranking->chosen.length;
    int64_t count = 0, room = 2 * k + 16;
    uint64_t limit = UINT64_MAX;
    for (int64_t i = 0; i < ranking->grid.length; i++) {
        list[count] = candidate(ranking, start, i);
        count += list[count].key <= limit;
        if (count < room && i < ranking->grid.length - 1)
            continue;
        sort(list, count);
        limit = list[k - 1].key;
        while (list[count - 1].key > limit)
            count--;
        room = 2 * count + 16;
    }
    return count;
}

// Whether `y` holds at `at` what x holds at `from`, as nearly as its type can.
static bool holds(const Tensor *y, int64_t at, const Tensor *x, int64_t from) {
    if (y->dtype == x->dtype)
        return order_key(y, at) == order_key(x, from);
    double value = tensor_get(y, at), wanted = dtype_round(y->dtype, tensor_get(x, from));
    return value == wanted || (isnan(value) && isnan(wanted));
}

// One row of an implementation's answers.
typedef struct Answers {
    const Tensor *y, *indices; // either may be NULL
    Candidate *picks;          // with the position in y for an index
    int64_t *named;            // the index at each position, or -1 if it is no index
    int64_t *uses;             // of each index of the row
} Answers;

// A spec may give values alone, which then stand for the first unused elements that have them.
static int64_t named_index(const Ranking *ranking, const Answers *answers, int64_t row,
                           int64_t at) {
    if (answers->indices) {
        double index = tensor_get(answers->indices, at);
        return index >= 0 && index < (double)ranking->grid.length ? (int64_t)index : -1;
    }
    for (int64_t i = 0; answers->y && i < ranking->chosen.length; i++) {
        int64_t index = ranking->best[place(&ranking->chosen, row, i)];
        if (!answers->uses[index] &&
            holds(answers->y, at, ranking->x, place(&ranking->grid, row, index)))
            return index;
    }
    return -1;
}

// An answer is right if its index is its own, its value is the one there, and that value ties
// with the usual one of its rank.
static void examine_row(const Ranking *ranking, const Answers *answers, int64_t row,
                        bool *is_right) {
    const RowGrid *grid = &ranking->grid, *chosen = &ranking->chosen;
    for (int64_t i = 0; i < chosen->length; i++) {
        int64_t index = answers->named[i] =
            named_index(ranking, answers, row, place(chosen, row, i));
        answers->picks[i] = (Candidate){
            index < 0 ? UINT64_MAX : candidate(ranking, row_start(grid, row), index).key, i};
        if (index >= 0)
            answers->uses[index]++;
    }
    if (!ranking->is_sorted)
        sort(answers->picks, chosen->length);
    bool is_sound = true;
    for (int64_t rank = 0; rank < chosen->length; rank++) {
        int64_t position = answers->picks[rank].index, index = answers->named[position];
        int64_t at = place(chosen, row, position), from = place(grid, row, index);
        int64_t usual = place(grid, row, ranking->best[place(chosen, row, rank)]);
        is_right[at] = index >= 0 && answers->uses[index] == 1 &&
                       (!answers->y || holds(answers->y, at, ranking->x, from)) &&
                       choice_is_tie(ranking->model, ranking->x, from, usual);
        is_sound &= is_right[at];
    }
    // Out of order, one bad pick shifts the ranks, and the blame could fall on a usual answer.
    for (int64_t i = 0; i < chosen->length; i++) {
        is_right[place(chosen, row, i)] &= is_sound || ranking->is_sorted;
        if (answers->named[i] >= 0)
            answers->uses[answers->named[i]] = 0;
    }
}

static Answers answers_of(const Ranking *ranking, const Tensor *outputs, Arena *arena) {
    return (Answers){outputs[0].data && ranking->y_is_plain ? &outputs[0] : NULL,
                     outputs[1].data ? &outputs[1] : NULL,
                     ARENA_NEW(arena, Candidate, ranking->chosen.length),
                     ARENA_NEW(arena, int64_t, ranking->chosen.length),
                     ARENA_NEW(arena, int64_t, ranking->grid.length)};
}

static void examine(const void *context, const Tensor *outputs, bool *is_right, Arena *arena) {
    const Ranking *ranking = context;
    Answers answers = answers_of(ranking, outputs, arena);
    for (int64_t row = 0; row < ranking->grid.outer * ranking->grid.inner; row++)
        examine_row(ranking, &answers, row, is_right);
}

// Whether a row that is right has the usual elements, and in the usual order if it is sorted.
static bool has_usual_ties(const Ranking *ranking, const Answers *answers, int64_t row) {
    const RowGrid *chosen = &ranking->chosen;
    for (int64_t i = 0; i < chosen->length; i++)
        answers->picks[i] = candidate(ranking, row_start(&ranking->grid, row), answers->named[i]);
    if (!ranking->is_sorted)
        sort(answers->picks, chosen->length);
    for (int64_t i = 0; i < chosen->length; i++)
        if (answers->picks[i].index != ranking->best[place(chosen, row, i)])
            return false;
    return true;
}

// The usual indices, but the kernel's own in each row where those are right. Its values are then
// held to them, under any tolerance and after any step.
static int64_t *follow_indices(Reference *reference, const Ranking *ranking) {
    const Problem *problem = reference->problem;
    const RowGrid *chosen = &ranking->chosen;
    int64_t total = tensor_count(reference->out[0]);
    int64_t *indices = arena_copy(reference->arena, ranking->best, (size_t)total * sizeof *indices);
    bool *is_right = REFERENCE_SCRATCH(reference, bool, total);
    Answers answers = answers_of(ranking, problem->answers, reference->arena);
    answers.y = answers.indices ? NULL : answers.y;
    for (int64_t row = 0; row < chosen->outer * chosen->inner; row++) {
        examine_row(ranking, &answers, row, is_right);
        bool is_sound = true;
        for (int64_t i = 0; i < chosen->length; i++)
            is_sound &= is_right[place(chosen, row, i)];
        if (is_sound && (!problem->demands_usual_ties || has_usual_ties(ranking, &answers, row)))
            for (int64_t i = 0; i < chosen->length; i++)
                indices[place(chosen, row, i)] = answers.named[i];
    }
    return indices;
}

static void emit_values(Reference *reference, const Ranking *ranking, const int64_t *indices,
                        Review *review) {
    const Tensor *x = ranking->x;
    const RowGrid *chosen = &ranking->chosen;
    for (int64_t at = 0, total = tensor_count(reference->out[0]); at < total; at++) {
        int64_t row = at / (chosen->length * chosen->inner) * chosen->inner + at % chosen->inner;
        int64_t from = place(&ranking->grid, row, indices[at]), integer;
        double value = tensor_get(x, from);
        Tile one = {0, at, 1, &value, .integers = &integer, .review = review};
        if (dtype_is_whole(x->dtype)) {
            dtype_load_integers(x->dtype, x->data, from, 1, &integer);
            reference_emit_integers(reference, one, x->dtype);
        } else {
            reference_emit(reference, one);
        }
    }
}

void top_k_forward(Reference *reference) {
    const Problem *problem = reference->problem;
    int64_t total = tensor_count(reference->out[0]);
    Ranking *ranking = ARENA_NEW(reference->arena, Ranking, 1);
    *ranking = ranking_of(problem);
    ranking->model = &reference->model;
    ranking->y_is_plain = !problem->step_count && !problem->write_add[0];
    ranking->best = REFERENCE_SCRATCH(reference, int64_t, total);
    Candidate *list = REFERENCE_SCRATCH(reference, Candidate, ranking->grid.length);
    for (int64_t row = 0; row < ranking->grid.outer * ranking->grid.inner; row++) {
        if (reference_expired(reference, ranking->grid.length))
            return;
        rank_row(ranking, row, list);
        for (int64_t i = 0; i < ranking->chosen.length; i++)
            ranking->best[place(&ranking->chosen, row, i)] = list[i].index;
    }
    Review *review = review_new(reference->arena, (ReviewRule){examine, ranking, total});
    const int64_t *indices =
        problem->answers && total > 0 ? follow_indices(reference, ranking) : ranking->best;
    emit_values(reference, ranking, indices, review);
    reference_emit_integers(reference, (Tile){1, 0, total, .integers = indices, .review = review},
                            OPSPEC_I64);
}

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
        double given = tensor_get(dx, place(&route->ranking->grid, route->row, owner));
        ranks[i] = (Candidate){by_size ? 0 : real_key(dy_of_rank(route, rank)), rank};
        elements[i] = (Candidate){real_key(by_size ? -fabs(given) : given), owner};
    }
    sort(ranks, count);
    sort(elements, count);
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
        route->dy[i] = tensor_get(problem->dy[0], place(&ranking->chosen, route->row, i));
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

// A kernel that keeps too few of each lane or block loses a runner-up that lies in the winner's: a
// power of two before the last element, or next to the first.
static void add_runner_up(const Ranking *ranking, Tensor *x, int64_t row, bool wins_last) {
    const RowGrid *grid = &ranking->grid;
    int64_t winner = wins_last ? grid->length - 1 : 0;
    int64_t second = wins_last ? winner - (int64_t)ldexp(1, ilogb((double)winner)) : 1;
    double best = tensor_get(x, place(grid, row, winner));
    tensor_set(x, place(grid, row, second), best + (ranking->is_largest ? -1 : 1));
}

// Of every four rows, one has a winner last, one has it first, and one lies wholly on the losing
// side of zero, every other time near the end of the range.
void top_k_expose(const Problem *problem, int slot, uint64_t key) {
    Ranking ranking = ranking_of(problem);
    Tensor *x = problem->in[slot];
    const RowGrid *grid = &ranking.grid;
    double far = (dtype_is_whole(x->dtype) ? 32 : 8) * (ranking.is_largest ? 1 : -1);
    double remote = copysign(remote_magnitude(problem, x), -far);
    int64_t turn = (int64_t)(fill_random_bits(key, 0) % 4);
    for (int64_t row = 0; grid->length > 0 && row < grid->outer * grid->inner; row++) {
        int64_t kind = (row + turn) % 4, at = row_start(grid, row);
        for (int64_t i = 0; i < grid->length && kind < 3; i++, at += grid->inner) {
            bool wins = i == (kind ? 0 : grid->length - 1);
            double shift =
                (x->dtype & DTYPES_UNSIGNED ? fabs(far) : 0) + (kind == 2 ? -far : wins * far);
            if (kind == 2 && remote != 0 && row / 4 % 2 == 0)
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
