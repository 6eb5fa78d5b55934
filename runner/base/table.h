// A hash table from bytes to pointers, in an arena.
#pragma once

#include <string.h>

#include "base/arena.h"

typedef struct TableSlot TableSlot;

// Starts as {0}.
typedef struct Table {
    TableSlot *slots;
    size_t count, capacity;
} Table;

// Where the value for a key is kept, NULL at first. The place lasts until the next new key.
void **table_place(Table *table, Arena *arena, const void *key, size_t size);
void *table_find(const Table *table, const void *key, size_t size);

static inline void **table_place_text(Table *table, Arena *arena, const char *key) {
    return table_place(table, arena, key, strlen(key));
}

static inline void *table_find_text(const Table *table, const char *key) {
    return table_find(table, key, strlen(key));
}
