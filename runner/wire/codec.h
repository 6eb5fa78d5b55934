// Moves values over a channel. One function serves both ways, so a message's sender and receiver
// cannot disagree. Both ends are the same program, so plain structs go as their bytes.
#pragma once

#include "base/words.h"
#include "tensor/attrs.h"
#include "wire/channel.h"

typedef struct Codec {
    Channel *channel;
    Arena *arena; // where received values go; NULL when sending
} Codec;

static inline Codec sender(Channel *channel) {
    return (Codec){channel, NULL};
}

static inline Codec receiver(Channel *channel, Arena *arena) {
    return (Codec){channel, arena};
}

void code_bytes(Codec codec, void *data, size_t size);
#define CODE(codec, value) code_bytes(codec, &(value), sizeof(value))

// A received number outside 0 to `most` garbles the channel, and reads as 0.
void code_count(Codec codec, int *count, int most);
void code_flag(Codec codec, bool *flag);

// Gives `items` when sending, and room for `count` of them when receiving.
void *code_room(Codec codec, const void *items, int64_t count, size_t item_size);

// The same, with their bytes moved.
void *code_array(Codec codec, const void *items, int64_t count, size_t item_size);

void code_string(Codec codec, const char **string); // NULL goes too
void code_strings(Codec codec, Strings *strings);
void code_attrs(Codec codec, const Attr **list);
