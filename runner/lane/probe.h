// Exact probes: further trials on small whole numbers, where every order of adding gives the same
// sum. They show what the bound of a long sum on random data has to let through.
#pragma once

#include "spec/case.h"

typedef struct Probe {
    const char *data; // for a failure's message
    bool (*suits)(const Case *test_case);

    // An input's elements, from random bits; `is_first` for the first operand of the products.
    void (*values)(const uint16_t *draws, int64_t count, bool is_first, double *values);
} Probe;

bool leaves_data_to_operator(const Case *test_case);

// The probe after `previous`, or the first, that suits a case whose longest sum had this many
// terms. NULL if there is none.
const Probe *probe_next(const Probe *previous, const Case *test_case, int64_t longest_sum);

// Whether a kernel with these settings has to be exact on a probe.
bool probe_applies(const Settings *settings, const Problem *problem);

void probe_fill(const Probe *probe, const Case *test_case, Operand *operand, uint64_t key);
