// Reading attributes and options into the lists that kernels get.
#pragma once

#include "spec/store.h"

// Those that `op` declares, in its order and with its defaults. `map` may be NULL; a required
// attribute is then missed at `position`.
const Attr *attrs_read(Store *store, const Operator *op, const Node *map, Position position,
                       Arena *arena);

// For a value whose type nobody declares. If none takes it, reading it as this one says why.
AttrType attr_narrowest_type(const Node *node, Arena *arena);

// The options of `map`, which may be NULL, and over them the store's overrides.
const Attr *options_read(Store *store, const Node *map, Arena *arena);

// Adds one "name=value" of --set to the store's overrides.
void options_override(Store *store, const char *assignment);
