// What a worker sends its lane. A kernel shares the worker's memory, so it may be anything.
#include "fuzz.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "wire/messages.h"

// A channel whose peer has sent these bytes, and gone.
static Channel *channel_holding(const uint8_t *data, size_t size) {
    int sockets[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    REQUIRE(send(sockets[1], data, size, MSG_DONTWAIT) >= 0);
    close(sockets[1]);
    return channel_open(sockets[0], -1);
}

static bool is_flag(const bool *flag) {
    return *(const unsigned char *)flag <= 1;
}

static size_t length_of(const char *text) {
    return text ? strlen(text) : 0;
}

static size_t length_of_all(const Strings *strings) {
    size_t length = 0;
    for (int i = 0; i < strings->count; i++)
        length += strlen(strings->items[i]) + 1;
    return length;
}

static void take_greeting(Channel *channel, size_t size, Arena *arena) {
    Greeting greeting = {0};
    code_greeting(receiver(channel, arena), &greeting);
    REQUIRE(greeting.readiness < WORKER_DEAD);
    REQUIRE(is_flag(&greeting.on_device) && is_flag(&greeting.emulated));
    REQUIRE(length_of(greeting.message) + length_of(greeting.version) + length_of(greeting.isa) +
                length_of(greeting.hardware) + length_of_all(&greeting.kernels) +
                length_of_all(&greeting.options) <=
            size);
}

static void take_reply(Channel *channel, size_t size, Arena *arena) {
    Reply reply = {0};
    code_reply(receiver(channel, arena), &reply);
    REQUIRE(reply.status >= OPSPEC_OK && reply.status <= OPSPEC_FAILED);
    // A worker may own up to a failure, but cannot declare a pass.
    REQUIRE(!reply.verdict || reason_status(reply.verdict) == STATUS_FAIL);
    REQUIRE(is_flag(&reply.is_device_lost));
    for (int i = 0; i < reply.result_count; i++)
        REQUIRE((reply.results[i].dtype & DTYPES_ALL) && shape_is_valid(&reply.results[i].shape));
    REQUIRE(length_of(reply.message) + length_of(reply.damage) + length_of(reply.kernel) +
                length_of(reply.trace) <=
            size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Channel *channel = channel_holding(data, size);
    take_greeting(channel, size, &arena);
    channel_close(channel);
    channel = channel_holding(data, size);
    take_reply(channel, size, &arena);
    channel_close(channel);
    arena_free(&arena);
    return 0;
}
