// A tensor's elements as a spec gives them: written out, or in a file.
#pragma once

#include "spec/reader.h"

// Stores one value as element `index` of `data`. False, with an error, if the type cannot hold it.
bool literal_store(Store *store, const Node *node, Dtype dtype, void *data, int64_t index);

// Both make a recipe for `tensor`, whose dtype is set. If `has_shape`, the elements must have its
// shape, or be flat and as many; else it takes theirs. `map` has `file`, and may have `key`.
bool literals_read(Reader *reader, const Node *values, bool has_shape, Tensor *tensor,
                   Recipe *recipe);
bool literals_open(Reader *reader, const Node *map, bool has_shape, Tensor *tensor, Recipe *recipe);
