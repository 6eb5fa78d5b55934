#include "base/files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

// Takes over `path`, and makes the folder before each of its slashes.
static bool make_up_to_slashes(Text *path) {
    bool is_made = true;
    for (char *slash = path->data; is_made && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        is_made =
            access(path->data, F_OK) == 0 || mkdir(path->data, ACCESSPERMS) == 0 || errno == EEXIST;
        *slash = '/';
    }
    text_free(path);
    return is_made;
}

bool make_parents(const char *path) {
    Text copy = {0};
    text_format(&copy, "%s", path);
    return make_up_to_slashes(&copy);
}

bool make_folders(const char *path) {
    Text copy = {0};
    text_format(&copy, "%s/./", path);
    return make_up_to_slashes(&copy);
}
