#include "reports/output.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

enum { CHUNK_SIZE = 1 << 16 };

// It uses descriptors and not stdio, whose buffers a forked process could flush a second time.
struct Output {
    Arena arena;
    const char *path;      // as the user gave it
    const char *target;    // the regular file to replace; NULL if `file` is written in place
    const char *folder;    // of the spool and the temporary file
    const char *temporary; // the name of `file` before the rename, once it has one
    int file, spool;
    Text pending; // the end of the spool, not yet written
    int64_t spooled;
    int error; // the first errno
};

// Keeps errno if a step went wrong.
static bool check(Output *output, bool done) {
    if (!done && !output->error)
        output->error = errno;
    return done;
}

static void write_all(Output *output, int file, const char *bytes, size_t size) {
    while (size > 0 && !output->error) {
        ssize_t written = write(file, bytes, size);
        if (check(output, written >= 0 || errno == EINTR) && written > 0) {
            bytes += written;
            size -= (size_t)written;
        }
    }
}

static const char *fresh_name(Output *output) {
    uint64_t noise = 0;
    check(output, getrandom(&noise, sizeof noise, 0) >= 0);
    return arena_format(&output->arena, "%s/.opspec-%016" PRIx64, output->folder, noise);
}

// A file that vanishes with the process, or on file systems without those (NFS), one called
// `*name`.
static int create_file(Output *output, const char **name) {
    int file = open(output->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (file >= 0)
        return file;
    const char *fresh = fresh_name(output);
    file = open(fresh, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    if (check(output, file >= 0))
        *name = fresh;
    return file;
}

// Standard output or error if that is what `status` describes, else -1.
static int standard_stream(const struct stat *status) {
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        struct stat other;
        if (fstat(stream, &other) == 0 && other.st_dev == status->st_dev &&
            other.st_ino == status->st_ino)
            return stream;
    }
    return -1;
}

static bool names_a_descriptor(const char *path) {
    return strncmp(path, "/dev/fd/", 8) == 0 || fnmatch("/proc/*/fd/*", path, FNM_PATHNAME) == 0;
}

// A device, a pipe or a file that is open already must be written to, and never replaced.
static void choose_destination(Output *output) {
    struct stat status;
    if (strcmp(output->path, "-") == 0) {
        output->file = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
        check(output, output->file >= 0);
    } else if (stat(output->path, &status) != 0) {
        if (!check(output, errno == ENOENT && output->path[0]))
            return;
        errno = EISDIR;
        if (check(output, output->path[strlen(output->path) - 1] != '/'))
            check(output, make_parents(output->path));
        output->target = output->path;
    } else if (standard_stream(&status) >= 0) {
        output->file = fcntl(standard_stream(&status), F_DUPFD_CLOEXEC, 0);
        check(output, output->file >= 0);
    } else if (!S_ISREG(status.st_mode) || names_a_descriptor(output->path)) {
        output->file = open(output->path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
        check(output, output->file >= 0);
    } else {
        char *behind_links = realpath(output->path, NULL);
        check(output, behind_links != NULL);
        output->target = arena_string(&output->arena, behind_links);
        free(behind_links);
    }
}

// Beside the report if possible: that proves the folder writable, and /tmp may be memory.
static void open_spool(Output *output) {
    const char *temporary = getenv("TMPDIR");
    if (output->target)
        output->folder = dirname(arena_string(&output->arena, output->target));
    else
        output->folder = temporary && temporary[0] ? temporary : P_tmpdir;
    const char *name = NULL;
    output->spool = create_file(output, &name);
    if (name)
        unlink(name);
}

static bool output_close(Output *output, Text *why) {
    bool written = !output->error;
    if (!written) {
        text_add(why, "cannot write ");
        text_add_visible(why, output->path, strlen(output->path));
        text_format(why, ": %s", strerror(output->error));
        if (output->temporary)
            unlink(output->temporary);
    }
    if (output->file >= 0)
        close(output->file);
    if (output->spool >= 0)
        close(output->spool);
    text_free(&output->pending);
    Arena arena = output->arena;
    arena_free(&arena);
    return written;
}

Output *output_open(const char *path, Text *why) {
    Arena arena = {0};
    Output *output = ARENA_NEW(&arena, Output, 1);
    *output = (Output){.arena = arena, .file = -1, .spool = -1};
    output->path = arena_string(&output->arena, path);
    choose_destination(output);
    if (!output->error)
        open_spool(output);
    if (!output->error)
        return output;
    output_close(output, why);
    return NULL;
}

bool output_read_old(const Output *output, size_t most, Text *old) {
    if (!output->target)
        return true;
    int file = open(output->target, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT;
    char chunk[CHUNK_SIZE];
    ssize_t size = 0;
    for (; most && (size = read(file, chunk, MIN(most, sizeof chunk))) > 0; most -= (size_t)size)
        text_add_bytes(old, chunk, (size_t)size);
    close(file);
    return size >= 0;
}

void output_discard(Output *output) {
    Text why = {0};
    if (output)
        output_close(output, &why);
    text_free(&why);
}

static void flush_spool(Output *output) {
    write_all(output, output->spool, output->pending.data, output->pending.length);
    text_clear(&output->pending);
}

void output_spool(Output *output, const Text *record) {
    text_add_bytes(&output->pending, text_string(record), record->length);
    output->spooled += (int64_t)record->length;
    if (output->pending.length >= CHUNK_SIZE)
        flush_spool(output);
}

int64_t output_spooled(const Output *output) {
    return output->spooled;
}

static void write_to_file(Output *output, const char *bytes, size_t size) {
    if (output->file < 0 && !output->error)
        output->file = create_file(output, &output->temporary);
    write_all(output, output->file, bytes, size);
}

void output_write(Output *output, const Text *text) {
    write_to_file(output, text->data, text->length);
}

void output_copy(Output *output, int64_t from, int64_t to) {
    flush_spool(output);
    char chunk[CHUNK_SIZE];
    while (from < to && !output->error) {
        errno = EIO; // stands if the spool ends too soon
        ssize_t size = pread(output->spool, chunk, (size_t)MIN(to - from, CHUNK_SIZE), from);
        if (check(output, size > 0))
            write_to_file(output, chunk, (size_t)size);
        from += size;
    }
}

// A link cannot replace a file, so the temporary file has a name of its own for a moment.
static void put_in_place(Output *output) {
    if (!output->temporary) {
        const char *name = fresh_name(output);
        const char *self = arena_format(&output->arena, "/proc/self/fd/%d", output->file);
        if (!check(output, linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0))
            return;
        output->temporary = name;
    }
    // A network file system may tell of a full disk only now.
    bool closed = check(output, close(output->file) == 0);
    output->file = -1;
    if (closed)
        check(output, rename(output->temporary, output->target) == 0);
}

bool output_finish(Output *output, Text *why) {
    if (output->target && !output->error)
        put_in_place(output);
    return output_close(output, why);
}
