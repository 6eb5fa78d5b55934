// How a tensor's data follow their message: as a parcel's file if they have one, else as bytes.
#pragma once

#include "base/parcel.h"
#include "wire/channel.h"

// Sends the file. If there is none it gives false, and the caller is to write the bytes.
bool cargo_offer(Channel *channel, const void *data, size_t size);

// Gives the file, for the caller to close, or -1 if the bytes follow.
int cargo_accept(Channel *channel, size_t size);

void cargo_send(Channel *channel, const void *data, size_t size);
void cargo_skip(Channel *channel, size_t size);

// Data that their sender can no longer change. A file without a seal garbles the channel.
void *cargo_receive(Channel *channel, size_t size, Arena *arena);
