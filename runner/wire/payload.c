#include "wire/payload.h"

#include <unistd.h>

// Data that are too small for a memory file go without one of these.
enum { AS_BYTES = 'b', AS_FILE = 'f' };

bool payload_offer(Channel *channel, const void *data, size_t size) {
    if (size < MEMFILE_SMALLEST)
        return false;
    int file = memfile_file(data, size);
    if (file >= 0 && channel_write_file(channel, AS_FILE, file))
        return true;
    channel_write(channel, &(char){AS_BYTES}, 1);
    return false;
}

int payload_accept(Channel *channel, size_t size) {
    char form = AS_BYTES;
    if (size >= MEMFILE_SMALLEST)
        channel_read(channel, &form, 1);
    int file = form == AS_FILE ? channel_take_file(channel) : -1;
    if (form != AS_BYTES && file < 0 && channel_is_open(channel))
        channel->state = CHANNEL_GARBLED;
    return file;
}

void payload_send(Channel *channel, const void *data, size_t size) {
    if (!payload_offer(channel, data, size))
        channel_write(channel, data, size);
}

void payload_skip(Channel *channel, size_t size) {
    int file = payload_accept(channel, size);
    if (file >= 0)
        close(file);
    else
        channel_skip(channel, size);
}

void *payload_receive(Channel *channel, size_t size, Arena *arena) {
    void *data = NULL;
    int file = payload_accept(channel, size);
    if (file < 0) {
        data = arena_bulk(arena, size);
        channel_read(channel, data, size);
        return data;
    }
    if (memfile_is_sealed(file, size))
        data = memfile_map(arena, file, size);
    else
        channel->state = CHANNEL_GARBLED;
    close(file);
    return data;
}
