#include "tensor/npy.h"

static char kind_of(Dtype dtype) {
    if (dtype & DTYPES_COMPLEX)
        return 'c';
    if (dtype_info(dtype)->precision)
        return 'f';
    if (dtype == OPSPEC_BOOL)
        return 'b';
    return dtype_info(dtype)->lowest < 0 ? 'i' : 'u';
}

// NumPy's own type that holds all of `dtype`.
static Dtype stored_type(Dtype dtype) {
    bool is_numpys = dtype & (OPSPEC_F64 | OPSPEC_F16 | DTYPES_COMPLEX);
    if (dtype_info(dtype)->precision)
        return is_numpys ? dtype : OPSPEC_F32;
    if (dtype_info(dtype)->size > 1 || dtype == OPSPEC_BOOL)
        return dtype;
    return dtype_info(dtype)->lowest < 0 ? OPSPEC_I8 : OPSPEC_U8;
}

static void write_header(FILE *stream, Dtype dtype, const Shape *shape) {
    enum { PREFIX = 10, ALIGNMENT = 64 };
    Text header = {0};
    text_format(&header, "{'descr': '<%c%d', 'fortran_order': False, 'shape': (", kind_of(dtype),
                dtype_info(dtype)->size);
    for (int axis = 0; axis < shape->rank; axis++)
        text_format(&header, "%lld,", (long long)shape->sizes[axis]);
    text_add(&header, ")}");
    text_format(&header, "%*s", (int)(ALIGNMENT - (PREFIX + header.length) % ALIGNMENT), "\n");
    fprintf(stream, "\x93NUMPY%c%c%c%c%s", 1, 0, (int)(header.length % 256),
            (int)(header.length / 256), header.data);
    text_free(&header);
}

bool npy_write(const char *path, const Tensor *tensor) {
    enum { BATCH = 1024 };
    FILE *stream = fopen(path, "wbe");
    if (!stream)
        return false;
    Dtype dtype = stored_type(tensor->dtype);
    write_header(stream, dtype, &tensor->shape);
    if (dtype == tensor->dtype)
        fwrite(tensor->data, 1, tensor_bytes(tensor), stream);
    for (int64_t first = 0; dtype != tensor->dtype && first < tensor_count(tensor);
         first += BATCH) {
        double values[BATCH], stored[BATCH];
        int64_t count = MIN(BATCH, tensor_count(tensor) - first);
        dtype_load(tensor->dtype, tensor->data, first, count, values);
        dtype_store(dtype, stored, 0, count, values);
        fwrite(stored, (size_t)dtype_info(dtype)->size, (size_t)count, stream);
    }
    bool has_failed = ferror(stream);
    return fclose(stream) == 0 && !has_failed;
}
