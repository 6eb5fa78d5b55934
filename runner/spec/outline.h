// The first look at a case, once for all its combinations. It checks keys and types against the
// grammar, follows each reference to every value of its axis, and gives enumerated values their
// canonical spelling. Whoever reads the tree afterwards can rely on its form.
#pragma once

#include "spec/expression.h"
#include "spec/grammar.h"

typedef struct Outline {
    Store *store;
    const Matrix *matrix; // NULL where references are not allowed
    const Operator *op;   // NULL if it depends on the combination
    Table *references;    // gets the Expression for the text of each

    Arena *scratch;
    Table followed; // the references and forms that were checked together
} Outline;

// Checks the value of `key`, and replaces it if anything in it is respelt. False after an error.
bool outline_check(Outline *outline, const char *key, Node *node, const Form *form);

// For a value that takes no references, and is left as it is.
bool outline_plain(Store *store, const char *key, const Node *node, const Form *form);
