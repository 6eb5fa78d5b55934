// The arrays of a .npy, .npz or .safetensors file. Opening one reads none of their data.
#pragma once

#include "base/table.h"
#include "tensor/stored_array.h"

// No `problem`, here or in an array, quotes the file.
typedef struct ArrayFile {
    const char *path;
    const char *problem; // why none can be read, or NULL; then there is at least one
    StoredArray **arrays;
    int count;
    Table by_key;
    Arena *arena;
} ArrayFile;

// The format is told from the contents.
ArrayFile *array_file_open(const char *path, Arena *arena);

// The array with that key, or NULL if there is none. With NULL for `key`, the file's first.
const StoredArray *array_file_find(ArrayFile *file, const char *key);

// For the formats. An array whose key comes twice has a problem already.
StoredArray *array_file_add(ArrayFile *file, const char *key);
