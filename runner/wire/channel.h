// A buffered socket between two of opspec's processes.
//
// Failure sticks: after it, writes do nothing and reads give zeros, so a caller can move a whole
// message and look at `state` once.
#pragma once

#include <stdbool.h>

#include "base/text.h"

typedef enum ChannelState {
    CHANNEL_OPEN,
    CHANNEL_CLOSED,
    CHANNEL_TIMED_OUT,
    CHANNEL_GARBLED, // what came is no message
} ChannelState;

enum { CHANNEL_BUFFER = 1 << 16 };

typedef struct Channel {
    int socket;
    ChannelState state;
    double deadline; // by clock_now(); infinite at first

    // The peer's standard output and error, or -1. It is drained during every wait, so that the
    // peer never blocks on it, and the end of it is kept.
    int output_pipe;
    Text output;

    int received_file; // or -1
    size_t read_start, read_end, written;
    char incoming[CHANNEL_BUFFER], outgoing[CHANNEL_BUFFER];
} Channel;

// Takes over both descriptors.
Channel *channel_open(int socket, int output_pipe);
void channel_close(Channel *channel);

void channel_write(Channel *channel, const void *data, size_t size);
void channel_flush(Channel *channel);
void channel_read(Channel *channel, void *data, size_t size);
void channel_skip(Channel *channel, size_t size);

// Sends one byte with an open file attached. False, with neither sent, if the system refuses.
bool channel_write_file(Channel *channel, char byte, int file);

// After reading such a byte: the file, for the caller to close, or -1.
int channel_take_file(Channel *channel);

// Takes what waits in the output pipe, without blocking.
void channel_drain_output(Channel *channel);

static inline bool channel_is_open(const Channel *channel) {
    return channel->state == CHANNEL_OPEN;
}

// Whether a read would find data that poll() no longer sees.
static inline bool channel_has_buffered(const Channel *channel) {
    return channel->read_start < channel->read_end;
}
