#include "base/stamp.h"

#include <inttypes.h>
#include <string.h>

#include <xxhash.h>

static void add_line(Text *text, Stamp stamp, uint64_t hash) {
    text_format(text, "%s%016" PRIx64 "%s\n", stamp.start, hash, stamp.end);
}

void stamp_add(Text *text, Stamp stamp) {
    add_line(text, stamp, XXH3_64bits(text->data, text->length));
}

bool stamp_holds(const Text *text, Stamp stamp) {
    const char *end = memrchr(text->data, '\n', text->length - 1);
    size_t length = end ? (size_t)(end + 1 - text->data) : 0;
    Text line = {0};
    add_line(&line, stamp, XXH3_64bits(text->data, length));
    bool matches = strcmp(text_string(text) + length, line.data) == 0;
    text_free(&line);
    return matches;
}
