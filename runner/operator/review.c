#include "operator/review.h"

typedef struct Marks {
    const Tensor *answers;
    bool *is_right;
} Marks;

struct Review {
    ReviewRule rule;
    Arena *arena;
    Marks *marks;
    int count;
};

Review *review_new(Arena *arena, ReviewRule rule) {
    return arena_copy(arena, &(Review){rule, arena}, sizeof(Review));
}

bool review_is_in(const Review *review, const Arena *arena) {
    return review->arena == arena;
}

bool review_accepts(Review *review, const Tensor *answers, int64_t scalar) {
    scalar -= review->rule.first;
    for (int i = 0; i < review->count; i++)
        if (review->marks[i].answers == answers)
            return review->marks[i].is_right[scalar];
    bool *is_right = ARENA_NEW(review->arena, bool, review->rule.scalars);
    review->rule.examine(review->rule.context, answers, is_right, review->arena);
    *ARENA_PUSH(review->arena, review->marks, review->count) = (Marks){answers, is_right};
    return is_right[scalar];
}
