// A .npy, .npz or .safetensors file, each of whose arrays is read as every dtype.
#include "fuzz.h"

#include "tensor/array_file.h"

static void read_as(const StoredArray *array, Dtype dtype) {
    Tensor tensor = {.dtype = dtype, .shape = array->shape};
    tensor.data = malloc(MAX(tensor_bytes(&tensor), 1));
    Text why = {0};
    bool is_read = stored_array_read(array, &tensor, &why);
    REQUIRE(is_read != (why.length > 0));
    // Whatever the file's bits, each element must be a value of its type.
    const DtypeInfo *type = dtype_info(dtype);
    for (int64_t i = 0; is_read && !type->precision && i < tensor_count(&tensor); i++)
        REQUIRE(tensor_get(&tensor, i) >= type->lowest && tensor_get(&tensor, i) <= type->highest);
    text_free(&why);
    free(tensor.data);
}

static void check_array(const StoredArray *array, int64_t file_size) {
    if (array->problem) {
        require_visible(array->problem);
        return;
    }
    int64_t count = shape_count(&array->shape);
    int64_t growth = array->zip.is_entry ? 1032 : array->is_packed ? 2 : 1;
    REQUIRE(count * array->item_size <= file_size * growth);
    for (int i = 0; count <= 1 << 14 && i < dtype_count; i++)
        read_as(array, dtype_table[i].dtype);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    ArrayFile *file = array_file_open(offer_as_file(data, size), &arena);
    REQUIRE(file->problem || file->count);
    if (file->problem)
        require_visible(file->problem);
    for (int i = 0; !file->problem && i < file->count; i++)
        check_array(array_file_find(file, file->arrays[i]->key), (int64_t)size);
    arena_free(&arena);
    return 0;
}
