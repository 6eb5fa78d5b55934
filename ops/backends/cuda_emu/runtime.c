// The emulator's errors, memory and 16-bit types.
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/macros.h"
#include "base/pages.h"
#include "ops/backends/cuda_emu/emulator.h"
#include "tensor/dtype.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes)
#endif

static cudaError_t last_error, sticky_error;

cudaError_t raise_error(cudaError_t error) {
    if (error >= cudaErrorLaunchTimeout)
        sticky_error = error;
    return last_error = error;
}

cudaError_t cudaDeviceSynchronize(void) {
    return sticky_error;
}

cudaError_t cudaPeekAtLastError(void) {
    return sticky_error ? sticky_error : last_error;
}

cudaError_t cudaGetLastError(void) {
    cudaError_t error = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return error;
}

#define ERRORS(X)                                                                                  \
    X(cudaSuccess, "no error")                                                                     \
    X(cudaErrorInvalidValue, "invalid argument")                                                   \
    X(cudaErrorMemoryAllocation, "out of memory")                                                  \
    X(cudaErrorInvalidConfiguration, "a grid, a block or its shared memory has no valid size")     \
    X(cudaErrorLaunchTimeout, "threads wait for each other at different barriers or shuffles")     \
    X(cudaErrorLaunchFailure, "a thread trapped")
#define NAME(error, text) [error] = #error,
#define TEXT(error, text) [error] = (text),

const char *cudaGetErrorName(cudaError_t error) {
    static const char *const names[] = {ERRORS(NAME)};
    return names[error];
}

const char *cudaGetErrorString(cudaError_t error) {
    static const char *const texts[] = {ERRORS(TEXT)};
    return texts[error];
}

enum { ALIGNMENT = 256 };

// The data lie at the far end of their own pages, which lie between two guards.
typedef struct Allocation {
    struct Allocation *next;
    char *pages, *data;
    size_t page_bytes, bytes, guard_bytes;
} Allocation;

static Allocation *allocations;
static int allocation_count;

static void expose(const Allocation *allocation, bool is_exposed) {
    if (allocation && mprotect(allocation->pages, allocation->page_bytes,
                               is_exposed ? PROT_READ | PROT_WRITE : PROT_NONE) != 0)
        out_of_memory();
}

void expose_memory(bool is_exposed) {
    for (const Allocation *allocation = allocations; allocation; allocation = allocation->next)
        expose(allocation, is_exposed);
}

cudaError_t cudaMalloc(void **memory, size_t bytes) {
    *memory = NULL;
    if (!bytes)
        return cudaSuccess;
    size_t padded = ROUND_UP(bytes, ALIGNMENT);
    size_t page_bytes = ROUND_UP(bytes, (size_t)getpagesize());
    size_t guard_bytes = guard_width(allocation_count);
    char *guard =
        mmap(NULL, page_bytes + 2 * guard_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Allocation *allocation =
        guard == MAP_FAILED || page_bytes < bytes ? NULL : malloc(sizeof *allocation);
    if (!allocation)
        return raise_error(cudaErrorMemoryAllocation);
    char *pages = guard + guard_bytes;
    *allocation = (Allocation){allocations, pages, pages + page_bytes - padded,
                               page_bytes,  bytes, guard_bytes};
    allocation_count++;
    allocations = allocation;
    *memory = allocation->data;
    ASAN_POISON_MEMORY_REGION(pages, page_bytes);
    ASAN_UNPOISON_MEMORY_REGION(allocation->data, bytes);
    return cudaMemset(*memory, JUNK, bytes);
}

cudaError_t cudaFree(void *memory) {
    Allocation **link = &allocations;
    while (*link && (*link)->data != memory)
        link = &(*link)->next;
    Allocation *allocation = *link;
    if (!allocation)
        return memory ? raise_error(cudaErrorInvalidValue) : cudaSuccess;
    *link = allocation->next;
    allocation_count--;
    ASAN_UNPOISON_MEMORY_REGION(allocation->pages, allocation->page_bytes);
    munmap(allocation->pages - allocation->guard_bytes,
           allocation->page_bytes + 2 * allocation->guard_bytes);
    free(allocation);
    return cudaSuccess;
}

// The allocation that holds all of these bytes, or NULL.
static const Allocation *find_allocation(const void *start, size_t bytes) {
    for (const Allocation *allocation = allocations; allocation; allocation = allocation->next) {
        size_t offset = (uintptr_t)start - (uintptr_t)allocation->data;
        if (offset < allocation->bytes && bytes <= allocation->bytes - offset)
            return allocation;
    }
    return NULL;
}

cudaError_t cudaMemset(void *memory, int byte, size_t bytes) {
    const Allocation *target = find_allocation(memory, bytes);
    if (!target)
        return bytes ? raise_error(cudaErrorInvalidValue) : cudaSuccess;
    expose(target, true);
    memset(memory, byte, bytes);
    expose(target, false);
    return sticky_error;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    const Allocation *target = find_allocation(to, bytes), *source = find_allocation(from, bytes);
    if (!bytes)
        return cudaSuccess;
    if (!target != (kind == cudaMemcpyDeviceToHost) || !source != (kind == cudaMemcpyHostToDevice))
        return raise_error(cudaErrorInvalidValue);
    expose(target, true);
    expose(source, true);
    memmove(to, from, bytes);
    expose(target, false);
    expose(source, false);
    return sticky_error;
}

uint16_t emulator_narrow(uint32_t dtype, double value) {
    uint16_t bits;
    dtype_store(dtype, &bits, 0, 1, &value);
    return bits;
}

float emulator_widen(uint32_t dtype, uint16_t bits) {
    double value;
    dtype_load(dtype, &bits, 0, 1, &value);
    return (float)value;
}
