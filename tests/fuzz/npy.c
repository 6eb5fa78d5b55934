// A .npy file, read as every dtype.
#include "fuzz.h"

#include "tensor/npy.h"

static void read_as(const NpyFile *file, Dtype dtype) {
    Tensor tensor = {.dtype = dtype, .shape = file->shape};
    tensor.data = malloc(MAX(tensor_bytes(&tensor), 1));
    Text why = {0};
    bool is_read = npy_read(file, &tensor, &why);
    REQUIRE(is_read != (why.length > 0));
    // Whatever the file's bits, each element must be a value of its type.
    const DtypeInfo *type = dtype_info(dtype);
    for (int64_t i = 0; is_read && !type->precision && i < tensor_count(&tensor); i++)
        REQUIRE(tensor_get(&tensor, i) >= type->lowest && tensor_get(&tensor, i) <= type->highest);
    text_free(&why);
    free(tensor.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    NpyFile file;
    Text why = {0};
    bool is_open = npy_open(offer_as_file(data, size), &file, &why);
    REQUIRE(is_open != (why.length > 0));
    require_visible(text_string(&why));
    text_free(&why);
    if (is_open)
        REQUIRE(shape_count(&file.shape) * file.item_size <= (int64_t)size);
    for (int i = 0; is_open && i < dtype_count; i++)
        read_as(&file, dtype_table[i].dtype);
    return 0;
}
