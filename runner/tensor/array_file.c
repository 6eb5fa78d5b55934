#include "tensor/array_file.h"

#include <errno.h>
#include <sys/stat.h>

#include "tensor/npy.h"
#include "tensor/npz.h"
#include "tensor/safetensors.h"

StoredArray *array_file_add(ArrayFile *file, const char *key) {
    StoredArray *array = ARENA_NEW(file->arena, StoredArray, 1);
    *array = (StoredArray){file->path, arena_string(file->arena, key)};
    *ARENA_PUSH(file->arena, file->arrays, file->count) = array;
    if (key && table_find_text(&file->by_key, key))
        array->problem = "the file has two entries with that key";
    if (key)
        *table_place_text(&file->by_key, file->arena, key) = array;
    return array;
}

static bool list_arrays(ArrayFile *file, FILE *stream, int64_t size, Text *why) {
    char start[9] = {0};
    bool has_start = fread(start, 1, sizeof start, stream) > 0 && fseeko(stream, 0, SEEK_SET) == 0;
    if (memcmp(start, NPY_MAGIC, 6) == 0)
        return npy_read_header(stream, size, array_file_add(file, NULL), why);
    if (memcmp(start, "version ", 8) == 0)
        text_add(why, "it may be a pointer that `git lfs pull` has yet to replace");
    else if (start[8] == '{')
        return safetensors_list(file, stream, size, why);
    else if (memcmp(start, "PK\3\4", 4) == 0)
        return npz_list(file, why);
    else if (!has_start || memcmp(start, "PK\5\6", 4) == 0)
        text_add(why, "it is empty");
    else
        text_add(why, "it is not a .npy, .npz or .safetensors file");
    return false;
}

ArrayFile *array_file_open(const char *path, Arena *arena) {
    ArrayFile *file = ARENA_NEW(arena, ArrayFile, 1);
    *file = (ArrayFile){.path = path, .arena = arena};
    Text why = {0};
    struct stat status;
    FILE *stream = fopen(path, "rbe");
    if (!stream || fstat(fileno(stream), &status) != 0)
        text_add(&why, strerror(errno));
    else if (list_arrays(file, stream, status.st_size, &why) && !file->count)
        text_add(&why, "it is empty");
    if (stream)
        fclose(stream);
    if (why.length)
        file->problem = text_finish(&why, arena);
    return file;
}

const StoredArray *array_file_find(ArrayFile *file, const char *key) {
    StoredArray *array = key ? table_find_text(&file->by_key, key) : file->arrays[0];
    if (array && array->zip.is_entry && !array->zip.is_described && !array->problem) {
        Text why = {0};
        array->zip.is_described = true;
        if (!npz_describe(array, &why))
            array->problem = text_finish(&why, file->arena);
    }
    return array;
}
