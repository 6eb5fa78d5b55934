#include "worker/heap.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>

static _Atomic bool is_poisoned;

void heap_poison(bool is_on) {
    static _Atomic bool *of_realloc; // or any flag, where that library is not loaded
    if (is_on == is_poisoned)
        return;
    if (!of_realloc)
        of_realloc = dlsym(RTLD_DEFAULT, "opspec_realloc_poisons");
    if (!of_realloc)
        of_realloc = &is_poisoned;
    *of_realloc = is_poisoned = is_on;
    // glibc fills with the complement of the low byte, if the whole number is not 0.
    mallopt(M_PERTURB, is_on ? 0x100 | (HEAP_POISON ^ 0xff) : 0);
}

bool heap_is_poisoned(void) {
    return is_poisoned;
}
