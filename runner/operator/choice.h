// The Choice driver: outputs that are indices, where a tie makes several answers right.
#pragma once

#include "operator/split.h"

typedef struct ChoiceRule {
    int output;
    int64_t work; // elements that one answer looks at
    int64_t (*choose)(const void *context, int64_t scalar);

    // As in Tile. NULL if only the chosen answer is right.
    bool (*accepts)(const void *context, int64_t scalar, double answer);

    // It must be in the reference's arena: the last tile is judged after the driver returns.
    const void *context;
} ChoiceRule;

// Several threads may call the rule's functions at once.
void choice_run(Reference *reference, const ChoiceRule *rule);

// Some of the answers, on this thread alone. `context` is a ChoiceRule.
void choice_run_part(Reference *reference, Part scalars, const void *context);

// Compares two elements exactly in any real type: below, at or above 0. NaN is the greatest.
int choice_compare(const Tensor *tensor, int64_t a, int64_t b);

// Whether a correct kernel may take the two for equal, given the declared type of its operands.
bool choice_is_tie(const Model *model, const Tensor *tensor, int64_t a, int64_t b);
