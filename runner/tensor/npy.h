// NumPy's .npy files: every version, either byte order, C or Fortran order.
#pragma once

#include <stdio.h>

#include "tensor/stored_array.h"

#define NPY_MAGIC "\x93NUMPY"

// Describes the array of a stream that has `size` bytes. `why` never quotes the file.
bool npy_read_header(FILE *stream, int64_t size, StoredArray *array, Text *why);

// Writes a dense tensor. A type that NumPy lacks is widened to one that holds it exactly. False,
// with errno set, if it cannot.
bool npy_write(const char *path, const Tensor *tensor);
