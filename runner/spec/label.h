// How an axis's value shows in a result id. Ids are kept for good, so this must never change.
#pragma once

#include "spec/node.h"

const char *label_of(const Node *value, Arena *arena);
