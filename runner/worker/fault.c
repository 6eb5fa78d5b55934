#include "worker/fault.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static Channel *lane;
static struct sigaction earlier;
static Binding *_Atomic watched;
static atomic_bool is_reported;

static const char *name_access(__attribute__((unused)) const ucontext_t *context) {
#if defined(__x86_64__)
    enum { IS_WRITE = 2 };
    return context->uc_mcontext.gregs[REG_ERR] & IS_WRITE ? "written" : "read";
#else
    return "read or written";
#endif
}

static const Buffer *find_nearest(const Binding *binding, const void *address) {
    const Buffer *nearest = NULL;
    size_t least = SIZE_MAX;
    for (int i = 0; i < binding->buffer_count; i++) {
        size_t depth = buffer_guard_depth(binding->buffers[i], address);
        if (depth < least) {
            least = depth;
            nearest = binding->buffers[i];
        }
    }
    return nearest;
}

// The thread that reports ends the process.
static _Noreturn void wait_for_the_end(void) {
    for (;;)
        pause();
}

static void report(Binding *binding, const Buffer *buffer, const void *address,
                   const char *access) {
    if (atomic_exchange(&is_reported, true))
        wait_for_the_end();
    static char words[STRAY_SIZE];
    buffer_describe_fault(buffer, address, access, words);
    char *kernel = binding->call.kernel_name;
    kernel[sizeof binding->call.kernel_name - 1] = '\0';
    code_reply(sender(lane), &(Reply){.status = OPSPEC_FAILED,
                                      .damage = words,
                                      .kernel = *kernel ? kernel : NULL,
                                      .needs_new_worker = true});
    channel_flush(lane);
}

static void on_fault(int number, siginfo_t *info, void *context) {
    Binding *binding = watched;
    bool is_fault = info->si_code > 0; // and not a signal that was sent
    const Buffer *buffer = binding && is_fault ? find_nearest(binding, info->si_addr) : NULL;
    if (buffer)
        report(binding, buffer, info->si_addr, name_access(context));
    // The instruction is run again, and faults again.
    sigaction(number, buffer ? &(struct sigaction){.sa_handler = SIG_DFL} : &earlier, NULL);
    if (!is_fault)
        raise(number);
}

void fault_install(Channel *channel) {
    lane = channel;
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              &earlier);
}

void fault_watch(Binding *binding) {
    watched = binding;
    if (is_reported)
        wait_for_the_end();
}
