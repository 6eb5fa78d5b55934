#include "base/table.h"

#include <stdint.h>

#include <xxhash.h>

struct TableSlot {
    const char *key; // NULL if the slot is free
    size_t size;
    void *value;
};

static TableSlot *probe(const Table *table, const void *key, size_t size) {
    size_t mask = table->capacity - 1;
    for (size_t i = XXH3_64bits(key, size) & mask;; i = (i + 1) & mask) {
        TableSlot *slot = &table->slots[i];
        if (!slot->key || (slot->size == size && memcmp(slot->key, key, size) == 0))
            return slot;
    }
}

static void grow(Table *table, Arena *arena) {
    Table old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : 8;
    table->slots = ARENA_NEW(arena, TableSlot, table->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *probe(table, old.slots[i].key, old.slots[i].size) = old.slots[i];
}

void **table_place(Table *table, Arena *arena, const void *key, size_t size) {
    if (4 * table->count >= 3 * table->capacity)
        grow(table, arena);
    TableSlot *slot = probe(table, key, size);
    if (!slot->key) {
        char *copy = ARENA_NEW(arena, char, size + 1);
        *slot = (TableSlot){.key = memcpy(copy, key, size), .size = size};
        table->count++;
    }
    return &slot->value;
}

void *table_find(const Table *table, const void *key, size_t size) {
    return table->count ? probe(table, key, size)->value : NULL;
}
