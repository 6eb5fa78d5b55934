// What the fuzz targets share. Each defines the entry point, and aborts where a property fails.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/diagnostics.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                                                         \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), abort()))

// Makes the bytes the process's standard input, and gives a path that opens them too.
const char *offer_as_file(const uint8_t *data, size_t size);

// Requires text that is safe on a terminal.
void require_visible(const char *text);

// Prints the errors, which must be such text, and frees them.
void finish_diagnostics(Diagnostics *diagnostics);
