#include "worker/evict.h"

#include <stdlib.h>
#include <unistd.h>

#include "worker/module.h"

// Twice the L2 cache of NVIDIA's largest cards.
enum { LEAST_BYTES = 256 << 20, UPLOAD_BYTES = 4 << 20, CACHE_LINE = 64 };

static char *on_host, *on_device;

// Untouched pages would all be one page of zeros.
static char *touched_memory(size_t size) {
    char *memory = malloc(size);
    return memory ? memset(memory, 1, size) : NULL;
}

// It reads, since a large write may bypass the caches, and would leave lines to be written back.
static bool evict_on_host(void) {
    size_t size = (size_t)MAX(2 * sysconf(_SC_LEVEL3_CACHE_SIZE), LEAST_BYTES);
    on_host = on_host ? on_host : touched_memory(size);
    for (size_t byte = 0; on_host && byte < size; byte += CACHE_LINE)
        (void)((const volatile char *)on_host)[byte];
    return on_host;
}

// The tensors came the same way, so whatever cache an upload fills is the one that holds them.
static bool evict_on_device(const opspec_device *device) {
    on_host = on_host ? on_host : touched_memory(UPLOAD_BYTES);
    on_device = on_device ? on_device : device->allocate(LEAST_BYTES);
    for (size_t byte = 0; on_host && on_device && byte < LEAST_BYTES; byte += UPLOAD_BYTES)
        device->upload(on_device + byte, on_host, UPLOAD_BYTES);
    return on_host && on_device;
}

bool evict_caches(void) {
    return module_device() ? evict_on_device(module_device()) : evict_on_host();
}
