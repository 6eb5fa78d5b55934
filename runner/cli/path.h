// The folders that come with the program, which `opspec path` prints.
#pragma once

typedef struct ShippedFolder {
    const char *name;
    const char *place; // from the program's folder, where the build and the install leave links
    const char *holds;
} ShippedFolder;

// Ends with {0}.
extern const ShippedFolder shipped_folders[];
