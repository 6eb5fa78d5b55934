// What lasts as long as a plan: the specs' trees, and whatever is worth making only once.
#pragma once

#include "base/table.h"
#include "operator/implementation.h"
#include "spec/case.h"
#include "spec/node.h"

typedef struct Store {
    Arena arena;
    Diagnostics *diagnostics;
    const ImplList *known_impls;
    const char *piped_text;       // NULL to read standard input
    const Attr *overrides;        // --set
    struct Document *given_rules; // --rules, and what they ask of all cases; NULL if there are none
    const char *current_folder;   // with links resolved

    Table axis_files, array_files; // by the path as a spec has it, after the spec's folder
    Table data_folders;            // that hold those array files, with links resolved
    Table literals;                // long lists of values, by address and dtype
    Table labels;                  // of an axis's values, by their address
    Table regexes;                 // by pattern
    Regex *last_regex;

    Strings operators; // every one that a spec names
    Table noted;       // the same, by name

    Strings blocks;   // from malloc()
    int64_t repeated; // nodes that were read again for another case
    long forgiven;    // errors past which reading goes on as if they were mended
} Store;

// Moves the bytes, terminated, to memory that lasts. Many are taken over, not copied.
const void *store_keep(Store *store, Text *bytes);

// Counts nodes that cases share and each reads anew. False, with an error, past the limit.
bool store_repeat(Store *store, const Node *culprit, int64_t nodes);

void store_free(Store *store);

#define REJECT(store, node, ...) diagnose((store)->diagnostics, (node)->position, __VA_ARGS__)

// Compare it before and after a step, to see whether the step went wrong.
static inline long store_errors(const Store *store) {
    return store->diagnostics->raised - store->forgiven;
}

// Whether there are so many errors that looking for more would only take time.
static inline bool store_is_swamped(const Store *store) {
    return store_errors(store) > 20000 || store->forgiven > 20000;
}
