#include "shrink/edit.h"

Edit edit_of(const Repro *repro, Arena *arena) {
    Edit edit = {repro_copy(repro, arena), ARENA_NEW(arena, Shape, repro->tensor_count)};
    for (int i = 0; i < repro->tensor_count; i++)
        edit.shapes[i] = repro->tensors[i].tensor.shape;
    return edit;
}

Edit edit_copy(const Edit *edit, Arena *arena) {
    size_t size = (size_t)edit->repro.tensor_count * sizeof(Shape);
    return (Edit){repro_copy(&edit->repro, arena), arena_copy(arena, edit->shapes, size),
                  edit->crop};
}

// Inferred shapes follow by themselves.
static void add_tensor(Sizes *sizes, Edit *edit, int index, Arena *arena) {
    ReproTensor *tensor = &edit->repro.tensors[index];
    if (tensor->shares != NOT_SHARED || !repro_writes_shape(&edit->repro, tensor))
        return;
    Shape *shape = &edit->shapes[index];
    Fill *fill = &tensor->fill.fill;
    FillKind kind = edit->repro.is_generated ? fill->kind : FILL_STANDARD;
    for (int axis = 0; axis < shape->rank; axis++)
        *ARENA_PUSH(arena, sizes->items, sizes->count) =
            (Size){SIZE_OF_AXIS, index, shape->rank - 1 - axis, &shape->sizes[axis],
                   -(kind == FILL_OFFSETS && axis == shape->rank - 1)};
    bool has_indices = (kind == FILL_INTEGERS || kind == FILL_DISTINCT) &&
                       tensor->tensor.dtype & (DTYPES_SIGNED | DTYPES_UNSIGNED) &&
                       dtype_bits(tensor->tensor.dtype) > 8 && !tensor->fill.is_permutation &&
                       fill->integers[1] < INT64_MAX;
    if (has_indices || kind == FILL_OFFSETS || kind == FILL_LENGTHS)
        *ARENA_PUSH(arena, sizes->items, sizes->count) =
            (Size){SIZE_IN_FILL, index, MAX_RANK, &fill->integers[1], has_indices};
}

Sizes edit_sizes(Edit *edit, Arena *arena) {
    Repro *repro = &edit->repro;
    Sizes sizes = {0};
    int holder = 0;
    for (; holder < repro->tensor_count; holder++)
        add_tensor(&sizes, edit, holder, arena);
    for (const Attr *attr = repro->attrs; attr; attr = attr->next, holder++) {
        if (!attr->ints || attr_names_axes(attr))
            continue;
        // Only its integers are spelt, so its reals need not follow.
        Attr own = attr_of_ints(arena, attr->name, attr->ints, attr->count, attr->is_list);
        repro->attrs = attrs_with(arena, repro->attrs, own);
        for (int i = 0; i < own.count; i++)
            *ARENA_PUSH(arena, sizes.items, sizes.count) =
                (Size){SIZE_IN_ATTR, holder, (int)own.count - 1 - i, (int64_t *)own.ints + i};
    }
    return sizes;
}

bool reading_open_target(Reading *reading, PlanRequest request, const char *target,
                         const Implementation *implementation, Arena *arena) {
    strings_add(&request.targets, arena, target);
    strings_add(&request.impls, arena, implementation->name);
    *reading = (Reading){0};
    reading->plan = plan_load(&request, &reading->diagnostics);
    plan_check(reading->plan, &reading->diagnostics);
    return !reading->diagnostics.raised &&
           plan_job(reading->plan, plan_size(reading->plan) - 1, arena, &reading->job);
}

bool reading_open(Reading *reading, PlanRequest request, const Edit *edit, Detail detail,
                  Arena *arena) {
    const Repro *repro = &edit->repro;
    Text text = {0};
    text_add(&text, repro->earlier ? repro->earlier : "");
    repro_write(repro, edit->shapes, detail, &text);
    request.piped_text = text_finish(&text, arena);
    const Case *test_case = &reading->job.test_case;
    return reading_open_target(reading, request, "-", repro->implementation, arena) &&
           (test_case->unfinished ? repro->is_generated
                                  : test_case->operand_count == repro->tensor_count) &&
           (test_case->invalid != NULL) == repro->is_invalid;
}

void reading_close(Reading *reading) {
    plan_free(reading->plan);
    diagnostics_free(&reading->diagnostics);
}
