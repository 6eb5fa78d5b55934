// How a tensor's data follow their message: as a memory file if they lie in one, else as bytes.
#pragma once

#include "base/memfile.h"
#include "wire/channel.h"

// Sends the file. If there is none it gives false, and the caller is to write the bytes.
bool payload_offer(Channel *channel, const void *data, size_t size);

// Gives the file, for the caller to close, or -1 if the bytes follow.
int payload_accept(Channel *channel, size_t size);

void payload_send(Channel *channel, const void *data, size_t size);
void payload_skip(Channel *channel, size_t size);

// Data that their sender can no longer change. A file without a seal garbles the channel.
void *payload_receive(Channel *channel, size_t size, Arena *arena);
