#include "tensor/npy.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tensor/pack.h"
#include "tensor/poison.h"

enum { LONGEST_HEADER = 1 << 16 };

static bool refuse(Text *why, const char *reason) {
    text_add(why, reason);
    return false;
}

// The start of the value of `key` in the header's Python dictionary, or "".
static const char *find_value(const char *header, const char *key) {
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool parse_type(const char *descr, NpyFile *file, Text *why) {
    static const struct {
        const char *code;
        Dtype dtype;
    } types[] = {
        {"f8", OPSPEC_F64},
        {"f4", OPSPEC_F32},
        {"f2", OPSPEC_F16},
        {"i8", OPSPEC_I64},
        {"i4", OPSPEC_I32},
        {"i2", OPSPEC_I16},
        {"i1", OPSPEC_I8},
        {"u8", OPSPEC_U64},
        {"u4", OPSPEC_U32},
        {"u2", OPSPEC_U16},
        {"u1", OPSPEC_U8},
        {"b1", OPSPEC_BOOL},
        {"c8", OPSPEC_C64},
        {"c16", OPSPEC_C128},
        {"V1", 0},
        {"V2", 0},
        {"V4", 0},
        {"V8", 0},
        {"f1", OPSPEC_F8E5M2},
    };
    if (*descr && strchr("<>|=", *descr))
        file->swapped = *descr++ == '>';
    size_t length = strcspn(descr, "'\"");
    for (size_t i = 0; i < LENGTH(types); i++) {
        if (strlen(types[i].code) == length && memcmp(types[i].code, descr, length) == 0) {
            file->dtype = types[i].dtype;
            file->item_size = (int)strtol(descr + 1, NULL, 10);
            return true;
        }
    }
    return refuse(why, "its elements are not plain numbers of a type that opspec has");
}

static bool parse_shape(const char *at, Shape *shape, Text *why) {
    if (*at++ != '(')
        return refuse(why, "its header has no shape");
    for (at += strspn(at, " "); *at != ')'; at += strspn(at, "L, ")) {
        if (!isdigit((unsigned char)*at))
            return refuse(why, "the shape in its header is malformed");
        if (shape->rank == MAX_RANK)
            return refuse(why, "it has more than 8 axes");
        char *end;
        shape->sizes[shape->rank++] = strtoll(at, &end, 10);
        at = end;
    }
    return shape_is_valid(shape) || refuse(why, "its shape passes the limit of 2^48 elements");
}

static bool parse_header(const char *header, NpyFile *file, Text *why) {
    const char *order = find_value(header, "fortran_order");
    file->fortran_order = strncmp(order, "True", 4) == 0;
    if (!file->fortran_order && strncmp(order, "False", 5) != 0)
        return refuse(why, "its header does not say in which order the elements are");
    return parse_type(find_value(header, "descr"), file, why) &&
           parse_shape(find_value(header, "shape"), &file->shape, why);
}

static bool refuse_other_format(const unsigned char *start, Text *why) {
    text_add(why, "it is not a .npy file");
    if (memcmp(start, "PK\3\4", 4) == 0)
        text_add(why, " but a zip archive, as .npz and .pt are; write the array with numpy.save");
    else if (memcmp(start, "version ", 8) == 0)
        text_add(why, ", and may be a pointer that `git lfs pull` has yet to replace");
    return false;
}

static bool read_header(FILE *stream, NpyFile *file, Text *why) {
    unsigned char start[8] = {0};
    if (fread(start, sizeof start, 1, stream) != 1 || memcmp(start, "\x93NUMPY", 6) != 0)
        return refuse_other_format(start, why);
    if (start[6] < 1 || start[6] > 3)
        return refuse(why, "its .npy version is not 1, 2 or 3");
    uint32_t length = 0;
    size_t length_size = start[6] == 1 ? 2 : 4;
    char header[LONGEST_HEADER + 1];
    if (fread(&length, length_size, 1, stream) != 1 || length > LONGEST_HEADER ||
        fread(header, 1, length, stream) != length)
        return refuse(why, "its header is cut short or too long");
    header[length] = '\0';
    file->data_offset = (int64_t)(sizeof start + length_size + length);
    return parse_header(header, file, why);
}

static bool check_size(FILE *stream, const NpyFile *file, Text *why) {
    struct stat status;
    if (fstat(fileno(stream), &status) != 0)
        return refuse(why, strerror(errno));
    long long promised = shape_count(&file->shape) * file->item_size;
    long long held = status.st_size - file->data_offset;
    if (held != promised)
        text_format(why, "its header promises %lld bytes of data, but it holds %lld", promised,
                    held);
    return held == promised;
}

bool npy_open(const char *path, NpyFile *file, Text *why) {
    *file = (NpyFile){.path = path};
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return refuse(why, strerror(errno));
    bool is_sound = read_header(stream, file, why) && check_size(stream, file, why);
    fclose(stream);
    return is_sound;
}

static void swap_bytes(Tensor *tensor) {
    size_t size = (size_t)dtype_info(dtype_info(tensor->dtype)->scalar)->size;
    char *end = (char *)tensor->data + tensor_bytes(tensor);
    for (char *scalar = tensor->data; scalar < end; scalar += size) {
        for (size_t i = 0; i < size / 2; i++) {
            char kept = scalar[i];
            scalar[i] = scalar[size - 1 - i];
            scalar[size - 1 - i] = kept;
        }
    }
}

// NumPy takes any byte but 0 as true, and a kernel may rely on 1.
static void settle_bools(Tensor *stored) {
    uint8_t *bytes = stored->data;
    for (int64_t i = 0; stored->dtype == OPSPEC_BOOL && i < tensor_count(stored); i++)
        bytes[i] = bytes[i] != 0;
}

// Reads the elements into `stored`, in the file's type but in row-major order.
static bool read_elements(const NpyFile *file, Tensor *stored, Arena *arena, Text *why) {
    size_t size = tensor_bytes(stored);
    void *raw = file->fortran_order ? arena_bulk(arena, size) : stored->data;
    FILE *stream = fopen(file->path, "rbe");
    if (!stream)
        return refuse(why, strerror(errno));
    bool is_whole =
        fseeko(stream, file->data_offset, SEEK_SET) == 0 && fread(raw, 1, size, stream) == size;
    fclose(stream);
    if (!is_whole)
        return refuse(why, "it is shorter than its header says");
    if (file->fortran_order) {
        Layout columns_first = layout_contiguous(&file->shape);
        for (int axis = 0; axis < file->shape.rank; axis++)
            columns_first.strides[axis] = shape_product(&file->shape, 0, axis);
        unpack(stored, &columns_first, raw);
    }
    if (file->swapped)
        swap_bytes(stored);
    settle_bools(stored);
    return true;
}

// Integers go over as integers, since f64 does not hold all of them.
static bool convert_to_integer(const Tensor *from, int64_t i, Tensor *to) {
    double value = tensor_get(from, i);
    if (dtype_info(from->dtype)->precision) {
        tensor_set(to, i, value);
        return tensor_get(to, i) == value && value < dtype_info(to->dtype)->highest + 1;
    }
    int64_t integer, kept;
    dtype_load_integers(from->dtype, from->data, i, 1, &integer);
    dtype_store_integers(to->dtype, to->data, i, 1, &integer);
    dtype_load_integers(to->dtype, to->data, i, 1, &kept);
    return kept == integer && (tensor_get(to, i) < 0) == (value < 0);
}

// Gives whether the type holds the element.
static bool convert_to_real(const Tensor *from, int64_t i, Tensor *to) {
    int given = dtype_info(from->dtype)->parts, parts = dtype_info(to->dtype)->parts;
    for (int part = 0; part < parts; part++)
        tensor_set(to, i * parts + part, part < given ? tensor_get(from, i * given + part) : 0);
    return !(to->dtype & DTYPES_NO_INFINITY) || !dtype_lacks(to->dtype, tensor_get(from, i));
}

static bool check_one_to_a_byte(const Tensor *stored, Text *why) {
    for (int64_t i = 0; stored->dtype & DTYPES_4_BIT && i < tensor_count(stored); i++)
        if (((const uint8_t *)stored->data)[i] > 15)
            return refuse(why, "its 4-bit elements are not one to a byte, as NumPy saves them");
    return true;
}

static bool convert(const Tensor *from, Tensor *to, Text *why) {
    const DtypeInfo *source = dtype_info(from->dtype), *target = dtype_info(to->dtype);
    if (source->parts > target->parts)
        return refuse(why, "it holds complex numbers, and the tensor is real");
    for (int64_t i = 0; i < tensor_count(from); i++) {
        if (!(target->precision ? convert_to_real : convert_to_integer)(from, i, to)) {
            text_format(why, "%s cannot hold its element %lld", target->name, (long long)i);
            return false;
        }
    }
    return true;
}

// A faithful copy of the NaN that marks an output as unwritten would be taken for no copy at all.
static void replace_poison(Tensor *tensor) {
    if (!(tensor->dtype & (DTYPES_FLOAT | DTYPES_COMPLEX)))
        return;
    for (int64_t i = 0, scalars = tensor_scalars(tensor); i < scalars; i++)
        if (is_unwritten(tensor, i))
            tensor_set(tensor, i, NAN);
}

bool npy_read(const NpyFile *file, Tensor *tensor, Text *why) {
    if (!file->dtype && file->item_size != dtype_info(tensor->dtype)->size) {
        text_format(why, "its untyped elements have %d bytes, which does not fit %s",
                    file->item_size, dtype_name(tensor->dtype));
        return false;
    }
    Arena arena = {0};
    Tensor stored = {.dtype = file->dtype ? file->dtype : tensor->dtype, .shape = file->shape};
    bool same_type = stored.dtype == tensor->dtype;
    stored.data = same_type ? tensor->data : arena_bulk(&arena, tensor_bytes(&stored));
    bool is_read = read_elements(file, &stored, &arena, why) && check_one_to_a_byte(&stored, why) &&
                   (same_type || convert(&stored, tensor, why));
    arena_free(&arena);
    if (is_read)
        replace_poison(tensor);
    return is_read;
}
