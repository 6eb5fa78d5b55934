#include "lane/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/process.h"
#include "base/self.h"
#include "lane/shortage.h"
#include "wire/cargo.h"

// Loading a large library from a slow disk is not a kernel's fault, so it has its own limit.
enum { START_SECONDS = 120 };
enum { CHEAP_SECONDS = 3 };

// A sanitizer has an allocator of its own.
#ifdef __SANITIZE_ADDRESS__
static const bool is_sanitized = true;
#else
static const bool is_sanitized = false;
#endif

static void add_to_variable(const char *name, const char *item) {
    const char *items = getenv(name);
    Arena arena = {0};
    setenv(name, items && *items ? arena_format(&arena, "%s:%s", items, item) : item, true);
    arena_free(&arena);
}

// The compiled modules of our own are spared the cost.
static bool watches_heap(const Implementation *implementation) {
    return implementation->is_script || implementation->plugin;
}

static bool poisons_heap(const Implementation *implementation) {
    return watches_heap(implementation) && !getenv("MALLOC_PERTURB_");
}

static void set_up_heap(const Implementation *implementation) {
    if (poisons_heap(implementation)) {
        add_to_variable("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0"); // it skips the poison
        add_to_variable("ASAN_OPTIONS", "malloc_fill_byte=255:max_malloc_fill_size=1073741824");
    }
    if (getenv("LD_PRELOAD") || !watches_heap(implementation) ||
        (is_sanitized && !implementation->is_script))
        return;
    // LD_PRELOAD cannot hold a path with a space.
    add_to_variable("LD_LIBRARY_PATH", self_relative(&(Arena){0}, "runner/worker"));
    add_to_variable("LD_PRELOAD", "opspec_realloc.so");
    if (getenv("MALLOC_CHECK_"))
        return;
    // glibc then checks each block as it is freed, so that an overrun of scratch memory ends the
    // guilty case and not a later one.
    add_to_variable("LD_PRELOAD", "libc_malloc_debug.so.0");
    setenv("MALLOC_CHECK_", "3", true);
}

// A script's worker is the user's own interpreter, which loads the rest of it as a library.
static void exec_interpreter(void) {
    const char *python = getenv("OPSPEC_PYTHON");
    python = python && *python ? python : "python3";
    Arena arena = {0};
    execlp(python, python, "-u", self_relative(&arena, "ops/backends/python/source/host.py"),
           self_relative(&arena, "ops/backends/python/worker.so"), (char *)NULL);
    fprintf(stderr, "%s cannot be run (%s); set OPSPEC_PYTHON to a Python interpreter\n", python,
            strerror(errno));
}

static void exec_self(void) {
    execl("/proc/self/exe", "opspec", "worker", (char *)NULL);
    perror("cannot start a worker");
}

static _Noreturn void become_worker(const Implementation *implementation, int socket, int output,
                                    const Attr *options) {
    // The three may lie on the very numbers that they are to move to.
    int sources[] = {open("/dev/null", O_RDONLY | O_CLOEXEC), output, output, socket};
    for (int i = 0; i <= WORKER_SOCKET; i++) {
        if (sources[i] >= 0 && sources[i] <= WORKER_SOCKET)
            sources[i] = fcntl(sources[i], F_DUPFD_CLOEXEC, WORKER_SOCKET + 1);
        if (sources[i] < 0) {
            dprintf(output, "%s\n", strerror(errno));
            _exit(WORKER_CANNOT_START);
        }
    }
    for (int i = 0; i <= WORKER_SOCKET; i++)
        dup2(sources[i], i);

    const Attr *threads = opspec_find(options, "threads");
    if (threads) {
        Text count = {0};
        attr_add_value(&count, threads);
        setenv("OMP_NUM_THREADS", text_string(&count), true);
    }
    set_up_heap(implementation);
    if (implementation->is_script)
        exec_interpreter();
    else
        exec_self();
    _exit(WORKER_CANNOT_START);
}

static bool spawn(Remote *remote, const Attr *options) {
    int sockets[2], output[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return false;
    if (pipe2(output, O_CLOEXEC) != 0) {
        close(sockets[0]);
        close(sockets[1]);
        return false;
    }
    remote->process = fork_child();
    if (remote->process == 0)
        become_worker(remote->implementation, sockets[1], output[1], options);
    int error = errno;
    close(sockets[1]);
    close(output[1]);
    remote->channel = channel_open(sockets[0], output[0]);
    remote->served = 0;
    errno = error;
    return remote->process > 0;
}

// A worker that is already on its way out keeps the status that it has.
static int end_process(Remote *remote) {
    pid_t process = remote->process;
    remote->process = 0;
    if (process <= 0)
        return 0;
    kill(process, SIGKILL);
    return wait_for(process);
}

void remote_stop(Remote *remote) {
    end_process(remote);
    if (remote->channel)
        channel_close(remote->channel);
    remote->channel = NULL;
}

void remote_free(Remote *remote) {
    remote_stop(remote);
    arena_free(&remote->arena);
    text_free(&remote->last_case);
    text_free(&remote->case_before);
}

bool remote_is_cheap(const Remote *remote) {
    return remote->start_seconds < CHEAP_SECONDS;
}

const char *remote_note_case(Remote *remote, const char *id, Arena *arena) {
    if (strcmp(text_string(&remote->last_case), id) != 0) {
        Text spare = remote->case_before;
        remote->case_before = remote->last_case;
        remote->last_case = spare;
        text_clear(&remote->last_case);
        text_add(&remote->last_case, id);
    }
    return arena_string(arena, remote->case_before.length ? remote->case_before.data : id);
}

static const char *take_output(Channel *channel, Arena *arena) {
    const Text *output = &channel->output;
    size_t length = output->length;
    while (length && output->data[length - 1] == '\n')
        length--;
    if (!length)
        return NULL;
    Text visible = {0};
    text_add_visible(&visible, output->data, length);
    return text_finish(&visible, arena);
}

// Says what became of a worker whose channel failed, and which then ended with `status`.
static const char *explain_loss(Remote *remote, int status, double timeout, Arena *arena) {
    Text why = {0};
    if (remote->channel->state == CHANNEL_TIMED_OUT)
        text_format(&why, "gave no answer within %g s", timeout);
    else if (remote->channel->state == CHANNEL_GARBLED)
        text_add(&why, "wrote to the worker's own socket");
    else
        describe_exit(status, &why);
    channel_drain_output(remote->channel);
    return text_finish(&why, arena);
}

static void greet(Remote *remote, const Setup *setup) {
    Channel *channel = remote->channel;
    Arena *arena = &remote->arena;
    channel->deadline = clock_now() + START_SECONDS;
    code_setup(sender(channel), &(Setup){setup->module, setup->options, setup->poisons_heap});
    channel_flush(channel);
    code_greeting(receiver(channel, arena), &remote->greeting);
    if (channel_is_open(channel))
        return;
    int status = end_process(remote);
    const char *fate = explain_loss(remote, status, START_SECONDS, arena);
    const char *printed = take_output(channel, arena);
    if (remote->implementation->is_script && WIFEXITED(status) &&
        WEXITSTATUS(status) == WORKER_CANNOT_START) {
        remote->greeting = (Greeting){WORKER_UNAVAILABLE, printed};
        return;
    }
    remote->greeting =
        (Greeting){.readiness = WORKER_DEAD,
                   .message = arena_format(arena, "it %s while loading%s%s", fate,
                                           printed ? "\n" : "", printed ? printed : "")};
}

// A module of our own fails to load when its vendor's library is missing or too old.
static const char *advise_on_library(const char *message, Arena *arena) {
    return arena_format(arena,
                        "%s; to supply the library, put its folder on LD_LIBRARY_PATH, or make %s "
                        "a link to that folder",
                        message, self_relative(arena, "lib"));
}

void remote_start(Remote *remote, const Attr *options) {
    const Implementation *implementation = remote->implementation;
    Arena *arena = &remote->arena;
    arena_reset(arena);
    Setup setup = {implementation->module, options, poisons_heap(implementation)};
    if (!implementation->plugin)
        setup.module = self_relative(arena, arena_format(arena, "ops/backends/%s", setup.module));

    double start = clock_now();
    remote->greeting = (Greeting){.readiness = WORKER_UNAVAILABLE};
    if (!implementation->plugin && access(setup.module, F_OK) != 0)
        remote->greeting.message =
            arena_format(arena, "it is not in this build: %s", implementation->how_to_get);
    else if (spawn(remote, options))
        greet(remote, &setup);
    else
        remote->greeting = (Greeting){WORKER_STARVED, strerror(errno)};
    remote->start_seconds += clock_now() - start;
    if (remote->greeting.readiness == WORKER_READY)
        return;
    if (!remote->greeting.message)
        remote->greeting.message = "it says that it cannot run here";
    const char *shortage = shortage_in(remote->greeting.message, arena);
    if (shortage || remote->greeting.readiness == WORKER_STARVED)
        remote->greeting = (Greeting){
            WORKER_STARVED,
            arena_format(arena, "opspec cannot start a process for %s: %s\n%s",
                         implementation->name, shortage ? shortage : "the system refuses",
                         remote->greeting.message)};
    if (remote->greeting.readiness == WORKER_UNLOADABLE && !implementation->plugin &&
        !implementation->is_script)
        remote->greeting.message = advise_on_library(remote->greeting.message, arena);
    remote_stop(remote);
}

static void send_request(Channel *channel, const Request *request) {
    Request copy = *request;
    code_request(sender(channel), &copy);
    for (int i = 0; i < request->operand_count; i++) {
        const Tensor *tensor = &request->operands[i].tensor;
        if (operand_is_sent(&request->operands[i]))
            cargo_send(channel, tensor->data, tensor_bytes(tensor));
    }
    channel_flush(channel);
}

static Tensor *receive_outputs(Channel *channel, const Request *request, Arena *arena) {
    Tensor *outputs = ARENA_NEW(arena, Tensor, request->out_count);
    for (int i = 0; i < request->operand_count; i++) {
        const Operand *operand = &request->operands[i];
        if (operand->role != ROLE_OUTPUT)
            continue;
        Tensor *output = &outputs[operand->slot];
        *output = operand->tensor;
        output->data = cargo_receive(channel, tensor_bytes(output), arena);
    }
    return outputs;
}

// A worker that dies for want of what the system gives it says nothing about its kernel.
static void blame_shortage(Remote *remote, bool lacks_files, Exchange *exchange, Arena *arena) {
    const char *shortage = lacks_files ? shortage_in(strerror(EMFILE), arena)
                                       : shortage_at_exit(exchange->printed, arena);
    if (!shortage)
        return;
    exchange->ending = ENDING_REPLIED;
    exchange->reply.verdict = REASON_INTERNAL;
    exchange->reply.message =
        arena_format(arena, "opspec cannot run %s: %s", remote->implementation->name, shortage);
}

static Exchange exchange_once(Remote *remote, const Request *request, double timeout,
                              Arena *arena) {
    Channel *channel = remote->channel;
    Exchange exchange = {.was_fresh = remote->served++ == 0};
    text_clear(&channel->output);
    channel->deadline = clock_now() + timeout;
    send_request(channel, request);
    code_reply(receiver(channel, arena), &exchange.reply);
    if (channel_is_open(channel) && exchange.reply.status == OPSPEC_OK && !request->ends_at_guard)
        exchange.outputs = receive_outputs(channel, request, arena);

    bool lacks_files = channel->state == CHANNEL_GARBLED && !has_file_to_spare(channel->socket);
    if (!channel_is_open(channel)) {
        exchange.ending = channel->state == CHANNEL_TIMED_OUT ? ENDING_TIMED_OUT : ENDING_CRASHED;
        exchange.outputs = NULL;
        exchange.reply =
            (Reply){.status = OPSPEC_FAILED,
                    .message = explain_loss(remote, end_process(remote), timeout, arena),
                    .needs_new_worker = true};
    }
    exchange.printed = take_output(channel, arena);
    if (exchange.ending == ENDING_CRASHED)
        blame_shortage(remote, lacks_files, &exchange, arena);
    if (exchange.reply.is_device_lost)
        exchange.ending = ENDING_CRASHED;
    if (exchange.reply.needs_new_worker || exchange.reply.is_device_lost ||
        (exchange.reply.damage && remote_is_cheap(remote)))
        remote_stop(remote);
    return exchange;
}

// An unaligned tensor cannot both start where its layout says and end at its guard. The second
// run only looks for faults.
Exchange remote_call(Remote *remote, const Request *request, double timeout, Arena *arena) {
    Exchange exchange = exchange_once(remote, request, timeout, arena);
    if (!exchange.outputs || !exchange.reply.has_unaligned || exchange.reply.damage ||
        !remote->channel || request->signature.duty != DUTY_KERNEL)
        return exchange;
    Request moved = *request;
    moved.ends_at_guard = true;
    Exchange second = exchange_once(remote, &moved, timeout, arena);
    if (remote->channel && !second.reply.damage)
        return exchange;
    second.was_fresh = exchange.was_fresh;
    second.reply.trace =
        "found by a second run, with each unaligned tensor at the end of its memory";
    return second;
}

Exchange remote_absence(const Remote *remote, Arena *arena) {
    const char *why = arena_string(arena, remote->greeting.message);
    if (remote->greeting.readiness == WORKER_STARVED)
        return (Exchange){.reply = {OPSPEC_FAILED, why, .verdict = REASON_INTERNAL},
                          .was_fresh = true};
    return (Exchange){ENDING_CRASHED,
                      {OPSPEC_FAILED, "could not be started again"},
                      .printed = why,
                      .was_fresh = true};
}
