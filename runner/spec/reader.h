// Turning one combination of a template into a Case. The tree's form is already checked, so what
// is left are ranges, and whatever depends on several values at once.
#pragma once

#include "spec/template.h"

typedef struct Reader {
    Store *store;
    Arena *arena; // the case's
    const Template *template;
    const Combination *combination;

    Case *test_case;
    const Node *keys[KEY_COUNT]; // with references replaced; NULL where not given
    Dtype dtype;
    const Node *culprit; // what makes the case invalid, or NULL
    bool is_unbuilt;     // it is invalid only in that opspec cannot judge it

    // A custom operator's forward outputs, once its baseline has been asked for them; else NULL.
    const Tensor *baseline_results;
    int baseline_result_count;
} Reader;

// Reads what selection needs: name, tags, operator and baseline, and the keys before
// KEY_DESCRIPTION. This and the next give false after an error.
bool case_read_heading(Reader *reader);
bool case_read_body(Reader *reader);

// Reports an invalid case, unless each of the implementations is skipped or must refuse it.
void case_check_validity(Reader *reader, const Implementation **impls, int count,
                         const char *variant);

// The parts of case_read_body(). Each reports its own errors.
void read_operands(Reader *reader, bool can_infer); // without it, only the inputs
void read_settings(Reader *reader);

// A node with its references replaced; NULL for NULL and for a null.
const Node *substitute(Reader *reader, const Node *node);

// False, with an error, unless the node is an integer in this range.
bool read_integer(Reader *reader, const Node *node, const char *what, int64_t least, int64_t most,
                  int64_t *value);

// Whether what `key` says for the other direction is to be passed over, since it serves both.
bool serves_both_directions(const Reader *reader, CaseKey key);
