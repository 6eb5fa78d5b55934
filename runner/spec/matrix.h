// A case's axes, and one combination of their values.
#pragma once

#include "spec/store.h"

typedef struct Axis {
    const Node *key;
    int64_t count; // 0 after an error
    bool is_range;
    int64_t from, step; // of a range
    Node values;        // else a list

    const char **labels; // of the list's values, from matrix_label() on
    int *slots;          // a hash index of those: each is a value's number from 1, or 0

    bool is_used;
    bool is_enumerated; // it holds dtypes or choices, which may be spelt in several ways
} Axis;

typedef struct Matrix {
    Axis *axes;
    int axis_count;
    Table by_name;
    int64_t size; // of the whole product
} Matrix;

typedef struct Combination {
    const Matrix *matrix;
    int64_t *choices; // for each axis, the number of its value
} Combination;

// `node` may be NULL, which gives one combination of no axes. `folder` is the spec's.
void matrix_read(Store *store, const Node *node, const char *folder, Matrix *matrix);

// Names the values, once they have their final spelling. Two with one label are an error.
void matrix_label(Store *store, Matrix *matrix);

Axis *matrix_find(const Matrix *matrix, const char *name, size_t length);
void matrix_suggest(const Matrix *matrix, Suggestion *suggestion);

// Sets the choices to those of combination `number`. The last axis varies fastest.
void combination_seek(Combination *combination, int64_t number);

static inline int64_t combination_choice(const Combination *combination, const Axis *axis) {
    return combination->choices[axis - combination->matrix->axes];
}

static inline int64_t axis_integer(const Axis *range, int64_t choice) {
    return (int64_t)((uint64_t)range->from + (uint64_t)range->step * (uint64_t)choice);
}

const char *axis_label(const Axis *axis, int64_t choice, Arena *arena);

// The number of the value with this label, or -1.
int64_t axis_find(const Axis *axis, const char *label);

// Whether a value is one that `wanted` describes, in `exclude` or `when`.
bool axis_matches(const Axis *axis, int64_t choice, const Node *wanted);

// Whether two texts mean the same where one comes from `axis`.
bool axis_same_text(const Axis *axis, const char *a, const char *b);

// The length of the name of an axis or field that `text` starts with.
size_t name_length(const char *text);
