// Reading the keys that a rule can replace.
#pragma once

#include "spec/reader.h"

// `node` is the key's value, or NULL for its default. What it says of the other direction's
// outputs is an error, unless it `serves_both`.
void setting_read(Reader *reader, CaseKey key, const Node *node, bool serves_both,
                  Settings *settings);
void setting_copy(CaseKey key, const Settings *from, Settings *to);

void expectation_read(Reader *reader, const Node *node, bool serves_both, Expectation *expect);

// The slots of Problem.out that a key names: `count` from `first`, and none after an error.
typedef struct Slots {
    int first, count;
    bool is_list;
} Slots;
Slots output_slots(Reader *reader, const Node *key, const Key *others, bool serves_both);
