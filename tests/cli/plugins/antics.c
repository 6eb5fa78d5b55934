// A correct relu, which first misbehaves as `options.antic` says.
#define _DEFAULT_SOURCE
#include <opspec/kernel.h>

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

OPSPEC_MODULE(.version = "3.9.1");

static int is_spoilt;

static void hang(void) {
    FILE *mark = fopen("hanging", "w");
    if (mark)
        fclose(mark);
    for (;;)
        pause();
}

static void harm_heap(const char *antic) {
    enum { SIZE = 100, LARGE = 100000 };
    static char *volatile kept;
    if (strcmp(antic, "overrun_scratch") == 0) {
        kept = malloc(SIZE);
        ((volatile char *)kept)[SIZE] ^= 1; // NOLINT(clang-analyzer-core.uninitialized.Assign)
        free(kept);
    }
    if (strcmp(antic, "overrun_kept") == 0) {
        kept = malloc(LARGE);
        for (int i = 0; i < SIZE; i++)
            ((volatile char *)kept)[LARGE + i] = -1;
    }
}

static void disturb_process(const char *antic) {
    harm_heap(antic);
    if (strcmp(antic, "exit") == 0)
        exit(0);
    if (strcmp(antic, "abort") == 0) {
        puts("last words");
        abort();
    }
    if (strcmp(antic, "hang") == 0)
        hang();
    if (strcmp(antic, "leave_child") == 0 && fork() == 0)
        hang();
    if (strcmp(antic, "hang_with_child") == 0 && fork() >= 0)
        hang();
    if (strcmp(antic, "fork") == 0 && fork() < 0)
        abort();
    for (int line = 0; strcmp(antic, "chatter") == 0 && line < 2000; line++)
        printf("%999d\n", line);
    while (strcmp(antic, "flood") == 0)
        printf("%999d\n", 0);
    if (strcmp(antic, "scribble") == 0)
        dprintf(3, "this is no reply at all");
    if (strcmp(antic, "kill_lane") == 0)
        kill(getppid(), SIGKILL);
    if (is_spoilt && strcmp(antic, "spoil") != 0)
        abort();
    is_spoilt = strcmp(antic, "spoil") == 0;
}

static void stray(const char *antic, const opspec_tensor *x, const opspec_tensor *y) {
    float *in = x->data, *out = y->data;
    if (strcmp(antic, "underrun") == 0)
        out[-1] = 0;
    if (strcmp(antic, "copy_past_end") == 0)
        out[y->count] = in[x->count];
    if (strcmp(antic, "add_past_end") == 0)
        out[y->count] += 1;
    if (strcmp(antic, "next_element") == 0)
        out[opspec_axis_offset(y, 1, y->shape[1] - 1) + 1] = 1;
    if (strcmp(antic, "negative_zero") == 0)
        out[opspec_axis_offset(y, 1, y->shape[1])] = -0.0F;
    if (strcmp(antic, "off") == 0 || (strcmp(antic, "sometimes") == 0 && in[0] > 1))
        out[0] += 0.25F;
}

OPSPEC_KERNEL(relu, .dtypes = OPSPEC_F32, .takes = OPSPEC_STRIDED | OPSPEC_BLOCKED,
              .options = "antic") {
    const opspec_attr *option = opspec_find(call->options, "antic");
    const char *antic = option ? option->text : "";
    disturb_process(antic);
    if (strcmp(antic, "refuse") == 0)
        return opspec_invalid(call, "bad size 17");
    if (strcmp(antic, "decline") == 0)
        return opspec_unsupported(call, "not today");
    if (strcmp(antic, "bare_code") == 0)
        return 1;
    if (strcmp(antic, "idle") == 0)
        return OPSPEC_OK;
    if (strcmp(antic, "misspell") == 0)
        opspec_real(call, "alpha");

    const opspec_tensor *x = call->in[0], *y = call->out[0];
    for (int64_t flat = 0; flat < x->count; flat++) {
        int64_t index[OPSPEC_MAX_RANK], rest = flat;
        for (int axis = x->rank - 1; axis >= 0; rest /= x->shape[axis--])
            index[axis] = rest % x->shape[axis];
        float value = ((const float *)x->data)[opspec_offset(x, index)];
        ((float *)y->data)[opspec_offset(y, index)] = value < 0 ? 0 : value;
    }
    stray(antic, x, y);
    return OPSPEC_OK;
}
