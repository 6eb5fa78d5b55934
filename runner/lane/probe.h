// Exact probes: further trials on small multiples of a power of two, where every order of adding
// gives the same sum. They show what the bound of a long sum on random data has to let through.
#pragma once

#include "spec/case.h"

typedef struct ProbeValues ProbeValues;

typedef struct Probe {
    const char *data; // for a failure's message
    bool (*suits)(const Case *test_case);

    // An operand's whole numbers, from random bits, before they are fitted to its fill's range.
    void (*draw)(const ProbeValues *values, const uint16_t *bits, int64_t count, double *to);
} Probe;

// Each element of an operand is (its whole number + shift) * step.
struct ProbeValues {
    const Probe *probe;
    bool is_first;  // it is the first factor of the products
    bool is_signed; // else no whole number is negative
    double shift, step;
};

// What the spec lets further runs and probes put into an operand.
Domain operand_domain(const Case *test_case, int index);

// The probe after `previous`, or the first, that suits a case whose longest sum had this many
// terms. NULL if there is none.
const Probe *probe_next(const Probe *previous, const Case *test_case, int64_t longest_sum);

// False if the operand is to keep its own data: they are not drawn, or their range is too narrow.
bool probe_fit(const Probe *probe, const Case *test_case, int index, ProbeValues *values);

void probe_fill(const ProbeValues *values, Tensor *tensor, uint64_t key);
