// A library that a plug-in's worker preloads. glibc poisons what malloc gives, but not what realloc
// adds to a block that grows where it lies.
#include <dlfcn.h>
#include <malloc.h>
#include <string.h>

// libc_malloc_debug's functions can be looked up only by the version that they first had.
#if defined(__x86_64__)
#define FIRST_VERSION "GLIBC_2.2.5"
#elif defined(__aarch64__)
#define FIRST_VERSION "GLIBC_2.17"
#endif

_Atomic int opspec_realloc_poison; // the byte, or 0 for none

#ifdef FIRST_VERSION
typedef void *Realloc(void *block, size_t size);

static Realloc *next;

// Early, since dlerror() itself calls realloc, and a look-up from there would free its text.
__attribute__((constructor)) static void find_next(void) {
    next = (Realloc *)dlvsym(RTLD_NEXT, "realloc", FIRST_VERSION);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved
void *realloc(void *block, size_t size) {
    if (!next)
        find_next();
    int poison = opspec_realloc_poison;
    size_t had = poison && block ? malloc_usable_size(block) : size;
    char *grown = next(block, size);
    if (grown && size > had)
        memset(grown + had, poison, size - had);
    return grown;
}
#endif
