// The Terms driver: each element of the output is a sum of weighted input elements and of products
// of the first two inputs. An operator lists the terms once; the gradients and bounds follow.
// product.h is the fast form for dense products.
#pragma once

#include "operator/reference.h"

enum { TERMS_MAX_INPUTS = 3 };

typedef struct Terms Terms;

typedef struct TermsRule {
    // Lists the terms of one group, with indices that count elements within the group. Long loops
    // ask reference_expired().
    void (*list)(Terms *terms, Reference *reference, int64_t group);

    // The output and each input that is not shared fall into this many equal, independent parts,
    // such as the images of a batch. Only one part is held in f64 at a time.
    int64_t groups;
    bool is_shared[TERMS_MAX_INPUTS];

    bool conjugates[2]; // the factors of complex products
    Dtype integer_type; // if not 0, all weights are 1 and the sums are exact and wrap in this type
} TermsRule;

// Forward or backward, as the problem says. Complex gradients are PyTorch's.
void terms_run(Reference *reference, const TermsRule *rule);

// y[to] += weight * in[slot][from]
void terms_add(Terms *terms, int64_t to, double weight, int slot, int64_t from);

// y[to] += in[0][a] * in[1][b]. A sparse tensor's elements are its entries.
void terms_add_product(Terms *terms, int64_t to, int64_t a, int64_t b);
