#include "spec/store.h"

#include <stdlib.h>

#include "spec/regex.h"

enum { WORTH_TAKING_OVER = 1 << 20, MOST_REPEATED = 100 * 1000 * 1000 };

const void *store_keep(Store *store, Text *bytes) {
    if (bytes->length < WORTH_TAKING_OVER) {
        const char *copy = arena_substring(&store->arena, text_string(bytes), bytes->length);
        text_clear(bytes);
        return copy;
    }
    char *block = realloc(bytes->data, bytes->length + 1);
    if (!block)
        out_of_memory();
    *bytes = (Text){0};
    strings_add(&store->blocks, &store->arena, block);
    return block;
}

bool store_repeat(Store *store, const Node *culprit, int64_t nodes) {
    store->repeated += nodes;
    if (store->repeated <= MOST_REPEATED)
        return true;
    REJECT(store, culprit,
           "with each case counting its defaults and axis files again, the specs pass the limit "
           "of 100 million nodes");
    store->repeated -= nodes;
    return false;
}

void store_free(Store *store) {
    regex_free_all(store);
    for (int i = 0; i < store->blocks.count; i++)
        free((void *)store->blocks.items[i]);
    arena_free(&store->arena);
}
