// Building lists of attributes and options. The lists are immutable, so they share their tails.
#pragma once

#include <stdbool.h>

#include <opspec/kernel.h>

#include "base/text.h"

typedef opspec_attr Attr;

// Each copies its values, and keeps `name` as it is.
Attr attr_of_ints(Arena *arena, const char *name, const int64_t *values, int64_t count,
                  bool is_list);
Attr attr_of_reals(Arena *arena, const char *name, const double *values, int64_t count,
                   bool is_list);
Attr attr_of_text(Arena *arena, const char *name, const char *text);

// `list` with `attr` at its end, or in place of the one with its name.
const Attr *attrs_with(Arena *arena, const Attr *list, Attr attr);

// For attributes that are known to be there: required ones, and those with a default.
int64_t attrs_int(const Attr *list, const char *name);
double attrs_real(const Attr *list, const char *name);
const char *attrs_text(const Attr *list, const char *name);
bool attrs_text_is(const Attr *list, const char *name, const char *choice);

// Appends the value as a spec would have it.
void attr_add_value(Text *text, const Attr *attr);
