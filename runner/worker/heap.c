#include "worker/heap.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static _Atomic int in_use;

void heap_poison(int byte) {
    static _Atomic int *of_realloc; // or any variable, where that library is not loaded
    if (byte == in_use)
        return;
    if (!of_realloc)
        of_realloc = dlsym(RTLD_DEFAULT, "opspec_realloc_poison");
    if (!of_realloc)
        of_realloc = &in_use;
    *of_realloc = in_use = byte;
    // glibc fills with the complement of the low byte, if the whole number is not 0.
    mallopt(M_PERTURB, byte ? 0x100 | (byte ^ 0xff) : 0);
}

int heap_poison_in_use(void) {
    return in_use;
}

__attribute__((noinline, no_sanitize_address)) void stack_poison(int byte) {
    char below[256 << 10];
    memset(below, byte, sizeof below);
    __asm__ volatile("" : : "r"(below) : "memory"); // or the compiler would drop the stores
}
