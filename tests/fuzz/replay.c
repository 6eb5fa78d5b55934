// Stands in for libFuzzer: gives a target each file that is named, once.
#include "fuzz.h"

#include "base/text.h"

static void replay(const char *path) {
    FILE *file = fopen(path, "rb");
    REQUIRE(file);
    Text bytes = {0};
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        text_add_bytes(&bytes, block, size);
    fclose(file);
    puts(path);
    fflush(stdout);
    LLVMFuzzerTestOneInput((const uint8_t *)text_string(&bytes), bytes.length);
    text_free(&bytes);
}

int main(int count, char **paths) {
    for (int i = 1; i < count; i++)
        replay(paths[i]);
    return 0;
}
