#include "operator/indices.h"
#include "operator/infer.h"
#include "ops/gather/gather.h"

Indexing indexing_of(const Attr *attrs, Tensor *const *in) {
    int axis = axis_from_front(attrs_int(attrs, "axis"), in[0]->shape.rank);
    return (Indexing){in[1], axis, in[0]->shape.sizes[axis]};
}

bool indexing_infer(Inference *call, Indexing *indexing) {
    int axis;
    if (!infer_axis(call, "axis", attrs_int(call->attrs, "axis"), call->in[0]->shape.rank, &axis))
        return false;
    *indexing = indexing_of(call->attrs, call->in);
    if (indexing->size == 0 && tensor_count(indexing->indices) > 0)
        return infer_invalid(call, "indices", "axis %d of x is empty, so no index is valid", axis);
    return true;
}

int64_t indexing_get(const Indexing *indexing, int64_t scalar) {
    int64_t index = index_at(indexing->indices, scalar);
    return index < 0 ? index + indexing->size : index;
}

void indexing_set(const Indexing *indexing, int64_t scalar, int64_t index, uint64_t dice) {
    index -= dice % 4 == 0 ? indexing->size : 0;
    dtype_store_integers(indexing->indices->dtype, indexing->indices->data, scalar, 1, &index);
}

const char *indexing_refuse(const Problem *problem, Arena *arena) {
    Indexing indexing = indexing_of(problem->attrs, problem->in);
    const Tensor *indices = indexing.indices;
    for (int64_t i = 0, count = tensor_count(indices); i < count; i++) {
        int64_t index = index_at(indices, i);
        if (index < -indexing.size || index >= indexing.size)
            return index_out_of_range(indices, i, indexing.size,
                                      arena_format(arena, "elements of axis %d", indexing.axis),
                                      arena);
    }
    return NULL;
}
