#include "worker/worker.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "wire/cargo.h"
#include "worker/binding.h"
#include "worker/mirror.h"
#include "worker/module.h"
#include "worker/stopwatch.h"
#include "worker/support.h"

typedef struct Worker {
    Channel *channel;
    void *module;
    Arena lifetime;
    Mapping *mappings; // one for each buffer of the widest call so far
    int mapping_count;
    bool checks_heap;
    int64_t cases_to_probe;

    // Of the request being served.
    Arena arena;
    Request request;
    Binding binding;
    Reply reply;
} Worker;

static bool find_kernel(Worker *worker, opspec_kernel *kernel) {
    const Request *request = &worker->request;
    Text why = {0};
    if (!module_kernel(worker->module, request->op, request->backward, kernel))
        text_format(&why, "there is no %s kernel for %s",
                    request->backward ? "backward" : "forward", request->op);
    else if (kernel_supports(kernel, request, &why))
        return true;
    worker->reply.status = OPSPEC_UNSUPPORTED;
    worker->reply.message = text_finish(&why, &worker->arena);
    return false;
}

static void skip_data(Worker *worker) {
    for (int i = 0; i < worker->request.operand_count; i++)
        if (operand_is_sent(&worker->request.operands[i]))
            cargo_skip(worker->channel, tensor_bytes(&worker->request.operands[i].tensor));
}

static int prepare(Worker *worker, const opspec_kernel *kernel) {
    Binding *binding = &worker->binding;
    int status = kernel->prepare ? kernel->prepare(&binding->call) : OPSPEC_OK;
    if (status != OPSPEC_OK)
        return status;
    const char *misfit = binding_adopt_layouts(binding);
    if (misfit)
        return opspec_failed(binding_mishap(binding), "prepare gave %s an impossible layout",
                             misfit);
    return OPSPEC_OK;
}

static int run_once(Worker *worker, const opspec_kernel *kernel) {
    double start = clock_now();
    int status = mirror_wait(&worker->binding, kernel->run(&worker->binding.call));
    worker->reply.seconds = clock_now() - start;
    return status;
}

static int run(Worker *worker, const opspec_kernel *kernel) {
    Binding *binding = &worker->binding;
    for (int i = 0; i < binding->buffer_count; i++) {
        if (i == worker->mapping_count)
            *ARENA_PUSH(&worker->lifetime, worker->mappings, worker->mapping_count) = (Mapping){0};
        buffer_fill(binding->buffers[i], &worker->mappings[i], worker->channel, &worker->arena);
    }

    int status = mirror_upload(binding);
    if (status == OPSPEC_OK && worker->request.signature.duty == DUTY_TIMED) {
        status = stopwatch_time(binding, kernel, &worker->arena, &worker->reply.timing);
        worker->request.signature.duty = DUTY_KERNEL;
    }
    if (status == OPSPEC_OK)
        status = run_once(worker, kernel);
    status = mirror_download(binding, status);

    for (int i = 0; i < binding->buffer_count; i++)
        if (binding->buffers[i]->operand.role == ROLE_OUTPUT)
            buffer_collect(binding->buffers[i], &worker->arena);
    Text damage = {0};
    for (int i = 0; i < binding->buffer_count; i++)
        buffer_inspect(binding->buffers[i], &worker->arena, &damage);
    if (damage.length)
        worker->reply.damage = arena_substring(&worker->arena, damage.data, damage.length - 1);
    text_free(&damage);
    return status;
}

static void conclude(Binding *binding, int status, Reply *reply) {
    opspec_call *call = &binding->call;
    reply->verdict = call->missing_attr ? REASON_UNEXPECTED_ERROR : binding->verdict;
    reply->trace = binding->trace;
    if (call->missing_attr)
        status =
            opspec_failed(call, "the kernel read \"%s\", which is no such attribute of this case",
                          call->missing_attr);
    call->message[sizeof call->message - 1] = call->kernel_name[sizeof call->kernel_name - 1] = 0;
    // A library's own code, returned as it is, must not pass for a skip or an expected refusal.
    bool is_explained = status > OPSPEC_OK && status <= OPSPEC_FAILED && call->message[0];
    if (status != OPSPEC_OK && !is_explained)
        status = call->message[0]
                     ? OPSPEC_FAILED
                     : opspec_failed(call, "the kernel returned %d with no message", status);
    reply->status = status;
    reply->message = status == OPSPEC_OK ? NULL : call->message;
    reply->kernel = call->kernel_name[0] ? call->kernel_name : NULL;
}

static void serve(Worker *worker) {
    opspec_kernel kernel;
    if (!find_kernel(worker, &kernel)) {
        skip_data(worker);
        return;
    }
    bind_request(&worker->request, &worker->arena, &worker->binding);
    parallel_set_idle_cores(worker->request.idle_cores);
    mirror_begin(worker->request.order);
    int status = prepare(worker, &kernel);
    if (status == OPSPEC_OK)
        status = run(worker, &kernel);
    else
        skip_data(worker);
    if (kernel.release)
        kernel.release(&worker->binding.call);
    status = mirror_end(&worker->binding, status);
    conclude(&worker->binding, status, &worker->reply);
    worker->reply.is_device_lost = worker->binding.is_device_lost;
}

// Following the allocator's lists dies of damage to a free block while the guilty case is still
// the current one. Where the lists are very long, only every so many cases pay for it.
static void probe_heap(Worker *worker) {
    enum { BLOCKS_A_CASE = 2000 };
    if (!worker->checks_heap || worker->cases_to_probe-- > 0)
        return;
    struct mallinfo2 heap = mallinfo2();
    worker->cases_to_probe = (int64_t)((heap.ordblks + heap.smblks) / BLOCKS_A_CASE);
    void *volatile block = malloc(1); // which checks the top of the heap
    free(block);
}

static void answer(Worker *worker) {
    fflush(stdout);
    code_reply(sender(worker->channel), &worker->reply);
    Buffer *const *buffers = worker->binding.buffers;
    int count = worker->reply.status == OPSPEC_OK ? worker->binding.buffer_count : 0;
    for (int i = 0; i < count; i++)
        buffer_discard(buffers[i]);
    for (int i = 0; i < count; i++)
        if (buffers[i]->operand.role == ROLE_OUTPUT)
            buffer_send(buffers[i], worker->channel);
    channel_flush(worker->channel);
}

static bool greet(Worker *worker) {
    Setup setup = {0};
    code_setup(receiver(worker->channel, &worker->lifetime), &setup);
    if (!channel_is_open(worker->channel))
        return false;
    Greeting greeting;
    worker->module = module_start(&setup, &worker->lifetime, &greeting);
    code_greeting(sender(worker->channel), &greeting);
    channel_flush(worker->channel);
    return greeting.readiness == WORKER_READY;
}

static bool receive(Worker *worker) {
    mappings_trim(worker->mappings, worker->mapping_count);
    arena_reset(&worker->arena);
    worker->request = (Request){0};
    worker->reply = (Reply){0};
    code_request(receiver(worker->channel, &worker->arena), &worker->request);
    return channel_is_open(worker->channel);
}

// A kernel's child must neither answer in its name nor keep the socket open after its crash. Nor
// may it write its outputs for it.
static void cut_child_loose(void) {
    close(WORKER_SOCKET);
    parcels_detach();
}

int worker_main(void) {
    prctl(PR_SET_NAME, "opspec-worker");
    fcntl(WORKER_SOCKET, F_SETFD, FD_CLOEXEC);
    pthread_atfork(NULL, NULL, cut_child_loose);
    setvbuf(stdout, NULL, _IOLBF, 0); // so that what a kernel printed survives its crash

    static Worker worker;
    worker.channel = channel_open(WORKER_SOCKET, -1);
    worker.checks_heap = getenv("MALLOC_CHECK_");
    if (!greet(&worker))
        return 1;
    while (receive(&worker)) {
        serve(&worker);
        probe_heap(&worker);
        answer(&worker);
    }
    return 0;
}
