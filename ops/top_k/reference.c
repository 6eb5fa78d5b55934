#include "operator/choice.h"
#include "operator/review.h"
#include "operator/split.h"
#include "ops/top_k/ranking.h"
#include "ops/top_k/top_k.h"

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
        int64_t index = ranking->best[row_element(&ranking->chosen, row, i)];
        if (!answers->uses[index] &&
            holds(answers->y, at, ranking->x, row_element(&ranking->grid, row, index)))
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
            named_index(ranking, answers, row, row_element(chosen, row, i));
        answers->picks[i] = (Candidate){
            index < 0 ? UINT64_MAX : candidate_at(ranking, row_start(grid, row), index).key, i};
        if (index >= 0)
            answers->uses[index]++;
    }
    if (!ranking->is_sorted)
        sort_candidates(answers->picks, chosen->length);
    bool is_sound = true;
    for (int64_t rank = 0; rank < chosen->length; rank++) {
        int64_t position = answers->picks[rank].index, index = answers->named[position];
        int64_t at = row_element(chosen, row, position), from = row_element(grid, row, index);
        int64_t usual = row_element(grid, row, ranking->best[row_element(chosen, row, rank)]);
        is_right[at] = index >= 0 && answers->uses[index] == 1 &&
                       (!answers->y || holds(answers->y, at, ranking->x, from)) &&
                       choice_is_tie(ranking->model, ranking->x, from, usual);
        is_sound &= is_right[at];
    }
    // Out of order, one bad pick shifts the ranks, and the blame could fall on a usual answer.
    for (int64_t i = 0; i < chosen->length; i++) {
        is_right[row_element(chosen, row, i)] &= is_sound || ranking->is_sorted;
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
        answers->picks[i] =
            candidate_at(ranking, row_start(&ranking->grid, row), answers->named[i]);
    if (!ranking->is_sorted)
        sort_candidates(answers->picks, chosen->length);
    for (int64_t i = 0; i < chosen->length; i++)
        if (answers->picks[i].index != ranking->best[row_element(chosen, row, i)])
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
            is_sound &= is_right[row_element(chosen, row, i)];
        if (is_sound && (!problem->demands_usual_ties || has_usual_ties(ranking, &answers, row)))
            for (int64_t i = 0; i < chosen->length; i++)
                indices[row_element(chosen, row, i)] = answers.named[i];
    }
    return indices;
}

static void emit_values(Reference *reference, const Ranking *ranking, const int64_t *indices,
                        Review *review) {
    const Tensor *x = ranking->x;
    const RowGrid *chosen = &ranking->chosen;
    for (int64_t at = 0, total = tensor_count(reference->out[0]); at < total; at++) {
        int64_t row = at / (chosen->length * chosen->inner) * chosen->inner + at % chosen->inner;
        int64_t from = row_element(&ranking->grid, row, indices[at]), integer;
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

static void rank_rows(Reference *reference, Part rows, const void *context) {
    const Ranking *ranking = context;
    Candidate *list = REFERENCE_SCRATCH(reference, Candidate, ranking->grid.length);
    for (int64_t row = rows.first; row < rows.end; row++) {
        if (reference_expired(reference, ranking->grid.length))
            return;
        rank_row(ranking, row, list);
        for (int64_t i = 0; i < ranking->chosen.length; i++)
            ranking->best[row_element(&ranking->chosen, row, i)] = list[i].index;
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
    reference_split(reference, ranking->grid.outer * ranking->grid.inner, ranking->grid.length,
                    rank_rows, ranking);
    if (reference->has_expired)
        return;
    Review *review = review_new(reference->arena, (ReviewRule){examine, ranking, total});
    const int64_t *indices =
        problem->answers && total > 0 ? follow_indices(reference, ranking) : ranking->best;
    emit_values(reference, ranking, indices, review);
    reference_emit_integers(reference, (Tile){1, 0, total, .integers = indices, .review = review},
                            OPSPEC_I64);
}

double top_k_scratch(const Problem *problem, int threads) {
    RowGrid grid = ranking_of(problem).grid;
    double row = (double)grid.length, chosen = (double)tensor_count(problem_result(problem));
    if (problem->backward)
        return (4 * sizeof(Candidate) + sizeof(Estimate) * (double)grid.inner) * row;
    double lists = MIN((double)grid.outer * (double)grid.inner, threads);
    return (2 + lists) * sizeof(Candidate) * row + 5 * sizeof(int64_t) * chosen;
}
