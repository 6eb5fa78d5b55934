// NumPy's .npy files: every version, either byte order, C or Fortran order.
#pragma once

#include "tensor/tensor.h"

typedef struct NpyFile {
    const char *path;
    Dtype dtype; // 0 for a void type, whose bytes are taken as the tensor's type
    int item_size;
    Shape shape;
    bool swapped, fortran_order;
    int64_t data_offset;
} NpyFile;

// Reads the header, and checks it against the file's size. `why` never quotes the file.
bool npy_open(const char *path, NpyFile *file, Text *why);

// Reads all elements into `tensor`, which has as many, converting them to its type. An element
// that an integer type cannot hold is an error.
bool npy_read(const NpyFile *file, Tensor *tensor, Text *why);

// Writes a dense tensor. A type that NumPy lacks is widened to one that holds it exactly. False,
// with errno set, if it cannot.
bool npy_write(const char *path, const Tensor *tensor);
