#include "operator/draft.h"

void draft_wrap(Draft *draft) {
    int64_t stored[TILE_SIZE];
    dtype_store_integers(draft->type, stored, 0, draft->count, draft->integers);
    dtype_load_integers(draft->type, stored, 0, draft->count, draft->integers);
}

static void set_values(Draft *draft) {
    for (int64_t i = 0; i < draft->count; i++)
        draft->value[i] = draft->type == OPSPEC_U64 ? (double)(uint64_t)draft->integers[i]
                                                    : (double)draft->integers[i];
}

static int64_t saturate(int64_t n, bool is_unsigned, const DtypeInfo *to) {
    if (to->dtype == OPSPEC_BOOL)
        return n != 0;
    if (to->dtype == OPSPEC_U64)
        return is_unsigned ? n : MAX(n, 0);
    int64_t highest = to->dtype == OPSPEC_I64 ? INT64_MAX : (int64_t)to->highest;
    if (n > highest || (is_unsigned && n < 0))
        return highest;
    return MAX(n, (int64_t)to->lowest);
}

void draft_saturate(Draft *draft, Dtype dtype) {
    if (draft->type != dtype)
        for (int64_t i = 0; i < draft->count; i++)
            draft->integers[i] =
                saturate(draft->integers[i], draft->type == OPSPEC_U64, dtype_info(dtype));
    draft->type = dtype;
    set_values(draft);
}

void draft_to_reals(Draft *draft) {
    if (draft->kind == DRAFT_INTEGER) {
        set_values(draft);
        draft->kind = DRAFT_EXACT;
    }
}

void draft_to_interval(Draft *draft) {
    size_t size = (size_t)draft->count * sizeof(double);
    draft_to_reals(draft);
    if (draft->kind == DRAFT_EXACT)
        memset(draft->below, 0, size);
    if (draft->kind != DRAFT_INTERVAL)
        memcpy(draft->above, draft->below, size);
    draft->kind = DRAFT_INTERVAL;
}
