// A report's file, which appears whole or not at all.
//
// A report starts with totals that are known only at the end. So its records go to a spool, a file
// without a name, and are copied behind the heading when the run is over.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

typedef struct Output Output;

// Makes any missing folders. Gives NULL, with the reason, if `path` cannot be written. "-" is
// standard output.
Output *output_open(const char *path, Text *why);

// Appends the first bytes of the file that it would replace, if there is one. False if that file
// cannot be read.
bool output_read_old(const Output *output, size_t most, Text *old);

// Frees `output`, which may be NULL, and writes nothing.
void output_discard(Output *output);

// While results come in.
void output_spool(Output *output, const Text *record);
int64_t output_spooled(const Output *output); // bytes so far

// At the end: these append to the file itself, new text or a stretch of the spool.
void output_write(Output *output, const Text *text);
void output_copy(Output *output, int64_t from, int64_t to);

// Puts the file in place and frees `output`. False, with the reason, if any step above failed.
bool output_finish(Output *output, Text *why);
