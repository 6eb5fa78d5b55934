// Paths as ids show them, and the files that a spec may read.
#pragma once

#include "spec/store.h"

// Whether it ends in `extension`, in any letter case.
bool path_ends_with(const char *path, const char *extension);

// Whether it names a YAML or JSON file, the only kinds that errors may quote.
bool path_is_quotable(const char *path);

// The path of an existing file, relative to the current folder.
const char *path_shown(Store *store, const char *path);

// The folder that holds an existing file, with links resolved.
const char *path_folder(Store *store, const char *path);

// The path that `name` has in a spec that lies in `folder`.
const char *path_beside(const char *folder, const char *name, Arena *arena);

// That file with links resolved, or NULL and an error if a spec may not read it.
const char *path_permitted(Store *store, const char *folder, const Node *name);
