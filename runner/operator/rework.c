#include "operator/rework.h"

#include "operator/estimate.h"
#include "operator/tile.h"
#include "tensor/fill.h"

void rework(Tensor *tensor, uint64_t key, Rework *change, const void *context) {
    const DtypeInfo *info = dtype_info(tensor->dtype);
    double values[TILE_SIZE];
    for (int64_t first = 0, total = tensor_scalars(tensor); first < total; first += TILE_SIZE) {
        int64_t count = MIN(total - first, TILE_SIZE);
        dtype_load(tensor->dtype, tensor->data, first, count, values);
        for (int64_t i = 0; i < count; i++) {
            double value = change(values[i], fill_random_bits(key, (uint64_t)(first + i)), context);
            values[i] = lesser(greater(value, info->lowest), info->highest);
        }
        dtype_store(tensor->dtype, tensor->data, first, count, values);
    }
}
