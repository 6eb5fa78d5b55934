#include "plan/sample.h"

#include "base/shuffle.h"

// Specs rely on a sample staying the same, so this must never change.
enum { ROUNDS = 4 };

bool sample_draw(Store *store, const Template *template, int64_t *budget, int64_t **numbers,
                 int64_t *count) {
    const Matrix *matrix = &template->matrix;
    Combination combination = {matrix, ARENA_NEW(&store->arena, int64_t, matrix->axis_count)};
    long errors = store_errors(store);
    if (template->sample > *budget)
        return false;
    for (int64_t i = 0; i < matrix->size && *count < template->sample; i++) {
        if (--*budget < 0)
            return false;
        int64_t number = shuffled_in_rounds(ROUNDS, 0, i, matrix->size);
        combination_seek(&combination, number);
        if (template_keeps(template, store, &combination))
            *ARENA_PUSH(&store->arena, *numbers, *count) = number;
        if (store_errors(store) > errors)
            break;
    }
    return true;
}
