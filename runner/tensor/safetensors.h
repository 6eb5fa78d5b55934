// .safetensors files: a length, a JSON header of that length, and the arrays' bytes.
#pragma once

#include <stdio.h>

#include "tensor/array_file.h"

// Reads only the header of the stream, which has `size` bytes.
bool safetensors_list(ArrayFile *file, FILE *stream, int64_t size, Text *why);
