// A matmul that is right unless `a` is column-major. Then it has the fault that `options.fault`
// names. It notes each call in calls.txt: the rows of `a`, and the strides of `a`.
#define _DEFAULT_SOURCE
#include <opspec/kernel.h>

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void note_call(const opspec_tensor *a) {
    FILE *calls = fopen("calls.txt", "a");
    if (!calls)
        abort();
    fprintf(calls, "%d %d,%d\n", (int)a->shape[0], (int)a->strides[0], (int)a->strides[1]);
    fclose(calls);
}

static float *at(const opspec_tensor *matrix, int64_t row, int64_t column) {
    return (float *)matrix->data + opspec_offset(matrix, (int64_t[]){row, column});
}

static void disturb(const char *fault) {
    if (strcmp(fault, "crash") == 0)
        abort();
    while (strcmp(fault, "hang") == 0)
        pause();
    if (strcmp(fault, "kill_lane") == 0)
        kill(getppid(), SIGKILL);
    if (strcmp(fault, "remove_file") == 0)
        unlink("b.npy");
}

// The last row of `a` goes through scratch memory that outlives the call.
static float last_row[256];

OPSPEC_KERNEL(matmul, .dtypes = OPSPEC_F32, .takes = OPSPEC_STRIDED, .options = "fault") {
    const opspec_tensor *a = call->in[0], *b = call->in[1], *y = call->out[0];
    const opspec_attr *option = opspec_find(call->options, "fault");
    const char *fault = option && a->strides[0] == 1 ? option->text : "";
    note_call(a);
    disturb(fault);
    int64_t last = y->shape[0] - 1;
    for (int64_t k = 0; k < a->shape[1] && strcmp(fault, "stale") != 0; k++)
        last_row[k] = *at(a, last, k);
    for (int64_t row = 0; row < y->shape[0]; row++) {
        for (int64_t column = 0; column < y->shape[1]; column++) {
            double sum = 0;
            for (int64_t k = 0; k < a->shape[1]; k++)
                sum += (double)(row == last ? last_row[k] : *at(a, row, k)) * *at(b, k, column);
            *at(y, row, column) = (float)sum;
        }
    }
    if (strcmp(fault, "wrong") == 0)
        *at(y, 1, 1) += 1;
    if (strcmp(fault, "wrong_on_probes") == 0 && *at(a, 0, 0) * *at(a, 0, 0) == 1 &&
        *at(a, 1, 1) * *at(a, 1, 1) == 1)
        *at(y, 1, 1) += 1;
    if (strcmp(fault, "change_input") == 0)
        *at(b, 0, 0) += 1;
    return OPSPEC_OK;
}
