#include "fault.h"

OPSPEC_KERNEL(sum, .dtypes = OPSPEC_F32, .options = "fault") {
    // As with atomic adds, every order is within the tolerance, and only the last bits differ.
    static int calls;
    int first = fault(call, "order-varies-between-runs") ? calls++ : 0;

    float *y = call->out[0]->data;
    for (int64_t i = 0; i < call->out[0]->count; i++) {
        float total = 0;
        for (int k = 0; k < call->in_count; k++)
            total += ((const float *)call->in[(first + k) % call->in_count]->data)[i];
        y[i] = total;
    }
    return OPSPEC_OK;
}
