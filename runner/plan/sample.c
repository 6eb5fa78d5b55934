#include "plan/sample.h"

enum { ROUNDS = 4 };

static uint64_t scramble(uint64_t bits) {
    bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
    return bits ^ bits >> 32;
}

// A Feistel network permutes the numbers of an even count of bits. Applying it again until the
// result is in range permutes those below `size`.
int64_t shuffled(int64_t index, int64_t size) {
    int half = (65 - __builtin_clzll((uint64_t)(size - 1) | 1)) / 2;
    uint64_t mask = ((uint64_t)1 << half) - 1, number = (uint64_t)index;
    do {
        uint64_t high = number >> half, low = number & mask;
        for (uint64_t round = 1; round <= ROUNDS; round++) {
            uint64_t mixed = high ^ (scramble(low | round << 32) & mask);
            high = low;
            low = mixed;
        }
        number = high << half | low;
    } while (number >= (uint64_t)size);
    return (int64_t)number;
}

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
        int64_t number = shuffled(i, matrix->size);
        combination_seek(&combination, number);
        if (template_keeps(template, store, &combination))
            *ARENA_PUSH(&store->arena, *numbers, *count) = number;
        if (store_errors(store) > errors)
            break;
    }
    return true;
}
