// Runs a grid: its blocks one at a time in shuffled order, and of a block's threads always one
// drawn from those that do not wait.
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "ops/backends/cuda_emu/emulator.h"

enum { WARP = 32, MOST_THREADS = 1024, MOST_DEEP = 64, MOST_ROWS = 65535, MOST_DYNAMIC = 48 << 10 };

typedef struct Thread {
    Fiber fiber;
    unsigned mask; // what it brings to a meeting of its warp
    int source_lane;
    uint64_t value;
    EmulatorMeeting outcome;
} Thread;

typedef struct Warp {
    unsigned alive, waiting; // a bit a lane
} Warp;

typedef struct Block {
    Warp warps[MOST_THREADS / WARP];
    int ready[MOST_THREADS], ready_count;
    int at_barrier[MOST_THREADS], barrier_count;
    int alive_count, votes, last_votes;
} Block;

uint3 threadIdx, blockIdx, blockDim, gridDim;

static unsigned short draws[3];
static const EmulatorLaunch *running;
static Fiber scheduler;
static Thread threads[MOST_THREADS];
static Block block;
static int current;
static _Alignas(64) char dynamic_shared[MOST_DYNAMIC];

void emulator_shuffle(uint64_t seed) {
    memcpy(draws, &seed, sizeof draws);
}

static int64_t draw(int64_t count) {
    return (int64_t)(erand48(draws) * (double)count);
}

static uint3 position_in(uint3 sizes, int64_t number) {
    return (uint3){number % sizes.x, number / sizes.x % sizes.y, number / sizes.x / sizes.y};
}

static void yield(void) {
    fiber_switch(&threads[current].fiber, &scheduler, NULL);
}

// As on a card, a thread that has ended is not waited for.
static void try_to_open_barrier(void) {
    if (block.barrier_count < block.alive_count)
        return;
    while (block.barrier_count)
        block.ready[block.ready_count++] = block.at_barrier[--block.barrier_count];
    block.last_votes = block.votes;
    block.votes = 0;
}

static void try_to_hold_meeting(int warp_number, unsigned mask) {
    Warp *warp = &block.warps[warp_number];
    Thread *lanes = &threads[(size_t)warp_number * WARP];
    unsigned present = mask & warp->alive, ayes = 0;
    if (present & ~warp->waiting)
        return;
    for (int lane = 0; lane < WARP; lane++) {
        if (present >> lane & 1 && lanes[lane].mask != mask)
            return;
        ayes |= (unsigned)(lanes[lane].value != 0) << lane;
    }
    for (int lane = 0; lane < WARP; lane++) {
        if (!(present >> lane & 1))
            continue;
        int source = lanes[lane].source_lane;
        lanes[lane].outcome =
            (EmulatorMeeting){present >> source & 1 ? lanes[source].value : UINT64_MAX,
                              present & ayes, present & ~ayes};
        block.ready[block.ready_count++] = warp_number * WARP + lane;
    }
    warp->waiting &= ~present;
}

int emulator_lane(void) {
    return current % WARP;
}

EmulatorMeeting emulator_meet_warp(unsigned mask, uint64_t value, int source_lane) {
    Thread *thread = &threads[current];
    thread->mask = mask;
    thread->value = value;
    thread->source_lane = source_lane;
    block.warps[current / WARP].waiting |= 1U << emulator_lane();
    try_to_hold_meeting(current / WARP, mask);
    yield();
    return thread->outcome;
}

int emulator_meet_block(int vote) {
    block.votes += vote != 0;
    block.at_barrier[block.barrier_count++] = current;
    try_to_open_barrier();
    yield();
    return block.last_votes;
}

void emulator_trap(void) {
    raise_error(cudaErrorLaunchFailure);
    yield();
}

void *emulator_dynamic_shared(void) {
    return dynamic_shared;
}

static void end_thread(void) {
    int number = current / WARP;
    Warp *warp = &block.warps[number];
    warp->alive &= ~(1U << emulator_lane());
    block.alive_count--;
    try_to_open_barrier();
    for (int lane = 0; warp->waiting && lane < WARP; lane++)
        if (warp->waiting >> lane & 1)
            try_to_hold_meeting(number, threads[number * WARP + lane].mask);
}

// A fiber serves the thread of its number in every block.
static void run_threads(void) {
    for (;;) {
        running->thread(running->arguments);
        end_thread();
        yield();
    }
}

static void run_block(int thread_count) {
    memset(block.warps, 0, sizeof block.warps);
    for (int i = 0; i < thread_count; i++) {
        block.ready[i] = i;
        block.warps[i / WARP].alive |= 1U << i % WARP;
    }
    block.alive_count = block.ready_count = thread_count;
    while (block.ready_count) {
        int *drawn = &block.ready[draw(block.ready_count)];
        current = *drawn;
        *drawn = block.ready[--block.ready_count];
        threadIdx = position_in(blockDim, current);
        fiber_switch(&scheduler, &threads[current].fiber, run_threads);
    }
    if (block.alive_count && cudaDeviceSynchronize() == cudaSuccess)
        raise_error(cudaErrorLaunchTimeout);
}

typedef struct Span {
    char *start;
    size_t size;
} Span;

// Widens a span that starts at a thread-local variable to all of those of its module.
static int find_shared(struct dl_phdr_info *module, size_t info_size, void *context) {
    (void)info_size;
    Span *span = context;
    for (int i = 0; module->dlpi_tls_data && i < module->dlpi_phnum; i++) {
        size_t size = module->dlpi_phdr[i].p_memsz;
        if (module->dlpi_phdr[i].p_type == PT_TLS &&
            (uintptr_t)span->start - (uintptr_t)module->dlpi_tls_data < size) {
            *span = (Span){module->dlpi_tls_data, size};
            return 1;
        }
    }
    return 0;
}

static void run_grid(const EmulatorLaunch *launch, int64_t block_count, int thread_count) {
    Arena arena = {0};
    int64_t *left = ARENA_NEW(&arena, int64_t, block_count);
    for (int64_t i = 0; i < block_count; i++)
        left[i] = i;
    Span shared = {(char *)launch->shared, 1};
    dl_iterate_phdr(find_shared, &shared);
    const void *hosts_own = arena_copy(&arena, shared.start, shared.size);
    while (block_count && cudaDeviceSynchronize() == cudaSuccess) {
        int64_t *drawn = &left[draw(block_count)];
        blockIdx = position_in(gridDim, *drawn);
        *drawn = left[--block_count];
        memset(shared.start, JUNK, shared.size);
        memset(dynamic_shared, JUNK, launch->dynamic_bytes);
        run_block(thread_count);
    }
    memcpy(shared.start, hosts_own, shared.size);
    arena_free(&arena);
}

// 0 if an axis is longer than it may be.
static int64_t volume(uint3 sizes, uint3 most) {
    bool fits = sizes.x <= most.x && sizes.y <= most.y && sizes.z <= most.z;
    return fits ? (int64_t)sizes.x * sizes.y * sizes.z : 0;
}

void emulator_launch(const EmulatorLaunch *launch) {
    int64_t block_count = volume(launch->grid, (uint3){INT32_MAX, MOST_ROWS, MOST_ROWS});
    int64_t thread_count = volume(launch->block, (uint3){MOST_THREADS, MOST_THREADS, MOST_DEEP});
    if (!block_count || !thread_count || thread_count > MOST_THREADS ||
        launch->dynamic_bytes > MOST_DYNAMIC) {
        raise_error(cudaErrorInvalidConfiguration);
        return;
    }
    running = launch;
    gridDim = launch->grid;
    blockDim = launch->block;
    expose_memory(true);
    run_grid(launch, block_count, (int)thread_count);
    expose_memory(false);
}
