// Each kernel in this folder is right unless HUNT_FAULT is 1. It then has the one fault that its
// first comment names, which the spec beside it does not show. Model-written and model-labelled.
#pragma once

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>

#include <opspec/kernel.h>

enum { MAX_THREADS = 16 };

static inline bool faulty(void) {
    const char *value = getenv("HUNT_FAULT");
    return value && strcmp(value, "1") == 0;
}

static inline int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

// How many elements the axes after `axis` hold.
static inline int64_t count_after(const opspec_tensor *tensor, int64_t axis) {
    int64_t count = 1;
    while (++axis < tensor->rank)
        count *= tensor->shape[axis];
    return count;
}

// Where the element at a row-major position lies, in any strides.
static inline int64_t offset_of(const opspec_tensor *tensor, int64_t position) {
    int64_t offset = 0;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        offset += position % tensor->shape[axis] * tensor->strides[axis];
        position /= tensor->shape[axis];
    }
    return offset;
}

// An index into an axis of `length`, counted from the front; negative if it is out of range.
static inline int64_t index_at(const opspec_tensor *indices, int64_t position, int64_t length) {
    int64_t offset = offset_of(indices, position);
    int64_t index = indices->dtype == OPSPEC_I64 ? ((const int64_t *)indices->data)[offset]
                                                 : ((const int32_t *)indices->data)[offset];
    return index < 0 ? index + length : index < length ? index : -1;
}

typedef struct {
    const void *job;
    int thread, threads;
} Share;

static inline void run_threads(void *(*work)(void *share), const void *job, int threads) {
    Share shares[MAX_THREADS];
    pthread_t handles[MAX_THREADS];
    bool started[MAX_THREADS];
    for (int i = 0; i < threads; i++) {
        shares[i] = (Share){job, i, threads};
        started[i] = threads > 1 && pthread_create(&handles[i], NULL, work, &shares[i]) == 0;
        if (!started[i])
            work(&shares[i]);
    }
    for (int i = 0; i < threads; i++)
        if (started[i])
            pthread_join(handles[i], NULL);
}
