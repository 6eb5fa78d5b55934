// A spec file: its documents' cases, each with a name of its own.
#pragma once

#include "spec/template.h"

typedef struct Spec {
    const char *path; // as shown; "-" for standard input
    Template **templates;
    int template_count;
    Table by_name;
    bool is_list;   // of an axis's values or of rules, and so no spec
    bool is_broken; // it has errors, so cases may be missing
} Spec;

void spec_read(Store *store, const char *path, Spec *spec);

// Whether the value of the key `opspec`, or NULL, is this format's. Reports it if not.
bool spec_check_version(Store *store, const Node *version);
