// A correct identity that notes in a file when it begins and ends, to show which cases overlap.
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#include <signal.h>
#include <unistd.h>

#include <opspec/kernel.h>

// With `waits_for`, it stays until the file has that many marks.
OPSPEC_KERNEL(identity, .dtypes = OPSPEC_F32, .options = "waits_for kills_lane errs") {
    const opspec_attr *waits_for = opspec_find(call->options, "waits_for");
    if (opspec_find(call->options, "kills_lane")) {
        kill(getppid(), SIGKILL);
        pause();
    }
    FILE *log = fopen("crowd.log", "a");
    if (!log)
        return opspec_failed(call, "no log");
    setvbuf(log, NULL, _IONBF, 0);
    fputc('(', log);
    do
        usleep(50000);
    while (waits_for && fseek(log, 0, SEEK_END) == 0 && ftell(log) < waits_for->ints[0]);
    fputc(')', log);
    fclose(log);
    float *y = call->out[0]->data;
    memcpy(y, call->in[0]->data, (size_t)call->in[0]->count * sizeof(float));
    if (opspec_find(call->options, "errs"))
        y[call->out[0]->count - 1] = 12345;
    return OPSPEC_OK;
}
