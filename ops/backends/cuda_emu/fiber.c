// swapcontext() makes two system calls a switch, so a context only starts a fiber, and the
// compiler's own jumps do the rest.
#include <sys/mman.h>
#include <ucontext.h>

#include "base/arena.h"
#include "base/pages.h"
#include "ops/backends/cuda_emu/emulator.h"

// A GPU's thread may have 512 KiB. The guard is a whole number of pages on every processor.
enum { STACK_SIZE = 1 << 20 };

// ASan takes a jump for an unwinding, and would clear its marks on the wrong stack.
#define JUMPS __attribute__((noinline, no_sanitize_address))

JUMPS static void start(Fiber *fiber, void (*body)(void)) {
    fiber->stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (fiber->stack == MAP_FAILED)
        out_of_memory();
    mprotect(fiber->stack, GUARD_SIZE, PROT_NONE);
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = STACK_SIZE};
    makecontext(&context, body, 0);
    setcontext(&context);
}

JUMPS static void resume(Fiber *fiber) {
    __builtin_longjmp(fiber->registers, 1);
}

JUMPS void fiber_switch(Fiber *from, Fiber *to, void (*body)(void)) {
    if (__builtin_setjmp(from->registers))
        return;
    if (body && !to->stack)
        start(to, body);
    resume(to);
}
