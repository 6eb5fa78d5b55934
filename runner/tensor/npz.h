// NumPy's .npz files: zip archives of .npy files, stored or deflated.
#pragma once

#include "tensor/array_file.h"

// Reads only the archive's directory.
bool npz_list(ArrayFile *file, Text *why);

// Reads the header of one entry.
bool npz_describe(StoredArray *array, Text *why);

// Reads all that follows the header, and checks the entry's CRC.
bool npz_read_data(const StoredArray *array, void *data, size_t size, Text *why);
