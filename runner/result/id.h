// Result ids: PATH::CASE[AXIS=LABEL,...]@IMPL. They are kept for good, so this must never change.
#pragma once

#include "base/text.h"
#include "result/result.h"

// Appends a name or label, with whatever would confuse an id or a shell percent-encoded.
void id_add_part(Text *text, const char *part);

// Appends a path, in which only what cannot be printed is encoded.
void id_add_path(Text *text, const char *path);

void id_add_variant(Text *text, const char *name, const Param *params, int count);

char *id_decode(const char *text, size_t length, Arena *arena);

// The "::" that ends the path, or NULL.
const char *id_separator(const char *id);

// What follows "::", decoded.
typedef struct IdParts {
    const char *name;
    bool has_params; // the brackets are there
    Param *params;
    int param_count;
    const char *impl; // or NULL
} IdParts;

bool id_parse(const char *text, Arena *arena, IdParts *parts);

// Whether a label is a JSON number, true or false.
bool label_is_literal(const char *label);
