// Reading the keys of one tensor. Each function gives false after an error.
#pragma once

#include "spec/reader.h"

// The node's dtype, or else `fallback`. The node may be NULL.
Dtype tensor_dtype(const Node *node, Dtype fallback);

bool tensor_read_shape(Reader *reader, const Node *list, Shape *shape);

// `node` is the value of `layout`, or NULL for contiguous.
bool tensor_read_layout(Reader *reader, const Node *node, const Shape *shape, Layout *layout);

// Reads `values`, `file`, `fill` and `set`. Unless `has_shape`, the first two give the shape.
bool tensor_read_data(Reader *reader, const Node *node, bool has_shape, Tensor *tensor,
                      Recipe *recipe);
bool tensor_read_fill(Reader *reader, const Node *node, const Tensor *tensor, Recipe *recipe);

// Reads `sparse` and the data, for a tensor that has its shape.
bool tensor_read_sparse(Reader *reader, const Node *node, Tensor *tensor, Recipe *recipe);

// Reports each of the space-separated `keys` that the node gives, saying "KEY `why`".
bool tensor_refuse_keys(Reader *reader, const Node *node, const char *keys, const char *why);
