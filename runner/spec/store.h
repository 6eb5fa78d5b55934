// What lasts as long as a plan: the specs' trees, and whatever is worth making only once.
#pragma once

#include "base/table.h"
#include "operator/implementation.h"
#include "spec/case.h"
#include "spec/node.h"

typedef struct Store {
    Arena arena;
    Diagnostics *diagnostics;
    const Roster *roster;
    const char *piped_text;  // NULL to read standard input
    const Attr *overrides;   // --set
    const Node **rule_lists; // --rules
    int rule_list_count;
    const char *current_folder; // with links resolved

    Table axis_files, npy_files; // by the path as a spec has it, after the spec's folder
    Table literals;              // long lists of values, by address and dtype
    Table regexes;               // by pattern
    Regex *last_regex;

    Strings operators; // every one that a spec names
    Table noted;       // the same, by name
} Store;

#define REJECT(store, node, ...) diagnose((store)->diagnostics, (node)->position, __VA_ARGS__)

// Compare it before and after a step, to see whether the step went wrong.
static inline long store_errors(const Store *store) {
    return store->diagnostics->raised;
}
