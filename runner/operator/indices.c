#include "operator/indices.h"

#include <inttypes.h>

const char *element_name(const Tensor *tensor, int64_t element, Arena *arena) {
    Shape place = {tensor->shape.rank};
    shape_unflatten(&tensor->shape, element, place.sizes);
    return arena_format(arena, "%s%s", tensor->name, place.rank ? shape_text(&place).text : "");
}

const char *index_out_of_range(const Tensor *indices, int64_t element, int64_t count,
                               const char *what, Arena *arena) {
    return arena_format(arena, "%s is %" PRId64 ", which is out of range for the %" PRId64 " %s",
                        element_name(indices, element, arena), index_at(indices, element), count,
                        what);
}

const char *offsets_fault(const Tensor *offsets, const Tensor *of, int axis, Arena *arena) {
    int64_t last = offsets ? tensor_count(offsets) - 1 : -1, rows = of->shape.sizes[axis];
    for (int64_t i = 0, before = 0; i <= last; i++) {
        int64_t offset = index_at(offsets, i);
        const char *why = NULL;
        if (i == 0 && offset != 0)
            why = "but offsets start at 0";
        else if (offset < before)
            why = arena_format(arena, "after %" PRId64 ", but offsets cannot fall", before);
        else if (offset > rows || (i == last && offset < rows))
            why = arena_format(arena, "but offsets end at the %" PRId64 " rows of %s", rows,
                               of->name);
        if (why)
            return arena_format(arena, "%s[%" PRId64 "] is %" PRId64 ", %s", offsets->name, i,
                                offset, why);
        before = offset;
    }
    return NULL;
}
