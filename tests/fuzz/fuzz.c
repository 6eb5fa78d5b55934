#include "fuzz.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"

const char *offer_as_file(const uint8_t *data, size_t size) {
    int file = memfd_create("input", 0);
    REQUIRE(file > STDIN_FILENO && pwrite(file, data, size, 0) == (ssize_t)size);
    REQUIRE(dup2(file, STDIN_FILENO) == STDIN_FILENO);
    close(file);
    return "/proc/self/fd/0";
}

void require_visible(const char *text) {
    Text visible = {0};
    text_add_visible(&visible, text, strlen(text));
    REQUIRE(strcmp(text_string(&visible), text) == 0);
    text_free(&visible);
}

void finish_diagnostics(Diagnostics *diagnostics) {
    char *printed;
    size_t size;
    FILE *stream = open_memstream(&printed, &size);
    REQUIRE(stream);
    diagnostics_print(diagnostics, stream);
    fclose(stream);
    REQUIRE(size || !diagnostics->raised);
    require_visible(printed);
    free(printed);
    diagnostics_free(diagnostics);
}
