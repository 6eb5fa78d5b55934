// The little language of `where`, `$(...)` and `$axis.field`.
#pragma once

#include "spec/matrix.h"

typedef enum Operation {
    DO_NUMBER,
    DO_TEXT,
    DO_PATH,
    DO_NOT,
    DO_OR,
    DO_AND,
    DO_EQUAL,
    DO_UNEQUAL,
    DO_LESS,
    DO_AT_MOST,
    DO_GREATER,
    DO_AT_LEAST,
    DO_ADD,
    DO_SUBTRACT,
    DO_MULTIPLY,
    DO_DIVIDE,
    DO_REMAINDER,
} Operation;

typedef enum ValueKind { VALUE_INTEGER, VALUE_REAL, VALUE_TEXT } ValueKind;

// True and false are the integers 1 and 0.
typedef struct Value {
    ValueKind kind;
    int64_t integer;
    double real;
    const char *text; // as written; NULL for a computed number
    const Axis *axis; // where it came from, or NULL
} Value;

typedef struct Expression {
    Operation operation;
    const struct Expression *left, *right;
    Value constant;

    // A path: an axis, then names of fields and numbers of items.
    Axis *axis;
    Strings fields;
} Expression;

typedef struct Compiled {
    const Expression *root; // NULL after an error, or if an axis is missing
    const char *missing;    // the first name that is no axis; the caller reports it
    Axis **axes;            // those that it reads
    int axis_count;
} Compiled;

// `source` is a condition, or else a reference that starts with "$".
Compiled expression_compile(Store *store, const Node *source, bool is_reference,
                            const Matrix *matrix);
void expression_reject_missing(Store *store, const Node *source, const Compiled *compiled,
                               const Matrix *matrix);

// The field or item of `node` that one step of a path names, or NULL.
const Node *path_step(const Node *node, const char *field);

// What evaluation needs. Errors point to `source`, and make the result NULL or false.
typedef struct Evaluation {
    Store *store;
    const Combination *combination;
    const Node *source;
} Evaluation;

// For a path into a list's axis.
const Node *evaluate_path(const Evaluation *evaluation, const Expression *path);
bool evaluate_integer(const Evaluation *evaluation, const Expression *expression, int64_t *result);
bool evaluate_condition(const Evaluation *evaluation, const Expression *expression);
