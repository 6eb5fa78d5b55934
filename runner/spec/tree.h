// From YAML text to trees, within the limits on depth and size.
#pragma once

#include "spec/store.h"

// Reads a file as a list of its documents. False if that could not be done; errors that leave the
// tree usable, such as a duplicate key, are only reported.
bool tree_read(Store *store, const char *path, Node *documents);
