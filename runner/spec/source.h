// Reading a spec's text.
#pragma once

#include "spec/store.h"

typedef struct SourceText {
    const Source *source; // for positions
    const char *text;     // UTF-8 without a BOM, terminated
    size_t size;
} SourceText;

// `path` is as shown, and "-" is standard input. False after an error.
bool source_read(Store *store, const char *path, SourceText *result);
