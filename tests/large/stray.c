// Negates bytes, and then does the harm that its options name.
#include <sys/wait.h>
#include <unistd.h>

#include <opspec/kernel.h>

static const char *kind_of_memory(void) {
    char line[512];
    const char *kind = "copied";
    FILE *maps = fopen("/proc/self/maps", "r");
    while (maps && fgets(line, sizeof line, maps))
        kind = strstr(line, "memfd:opspec") ? "mapped" : kind;
    if (maps)
        fclose(maps);
    return kind;
}

OPSPEC_KERNEL(neg, .dtypes = OPSPEC_I8, .takes = OPSPEC_INPLACE,
              .options = "x y omits forks child") {
    int8_t *x = call->in[0]->data, *y = call->out[0]->data;
    const opspec_attr *omits = opspec_find(call->options, "omits");
    for (int64_t i = 0, end = call->in[0]->count - (omits != NULL); i < end; i++)
        y[i] = (int8_t)-x[i];
    const opspec_attr *in_x = opspec_find(call->options, "x");
    const opspec_attr *in_y = opspec_find(call->options, "y");
    if (in_x)
        x[in_x->ints[0]] = 1;
    if (in_y)
        y[in_y->ints[0]] = 1;
    const opspec_attr *by_child = opspec_find(call->options, "child");
    if (by_child && fork() == 0) {
        y[call->in[0]->count - 1] = (int8_t)by_child->ints[0];
        _exit(0);
    }
    if (by_child)
        wait(NULL);
    snprintf(call->kernel_name, sizeof call->kernel_name, "%s", kind_of_memory());
    // The child keeps the output's memory until the run ends.
    if (opspec_find(call->options, "forks") && fork() == 0)
        pause();
    return OPSPEC_OK;
}
