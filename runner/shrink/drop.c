// Takes away what a failure may not need: steps, layouts, write modes, tensors and settings.
#include "shrink/passes.h"

#include "tensor/packing.h"

static bool remove_tensor(Edit *edit, int index) {
    if (!repro_remove_tensor(&edit->repro, index))
        return false;
    memmove(&edit->shapes[index], &edit->shapes[index + 1],
            (size_t)(edit->repro.tensor_count - index) * sizeof(Shape));
    return true;
}

static int find_tensor(const Repro *repro, Role role, int slot) {
    for (int i = 0; i < repro->tensor_count; i++)
        if (repro->tensors[i].role == role && repro->tensors[i].slot == slot)
            return i;
    return -1;
}

static const Attr *without(const Attr *list, int index, Arena *arena, bool *has_changed) {
    const Attr *rest = NULL;
    for (int i = 0; list; list = list->next, i++) {
        if (i == index)
            *has_changed = true;
        else
            rest = attrs_with(arena, rest, *list);
    }
    return rest;
}

// Each of these edits the thing numbered `index`, and gives false if there is nothing to do.

static bool drop_expected(Edit *edit, int index, __attribute__((unused)) Arena *arena) {
    bool has_any = index == 0 && edit->repro.expected;
    edit->repro.expected = NULL;
    return has_any;
}

static bool drop_step(Edit *edit, int index, __attribute__((unused)) Arena *arena) {
    Repro *repro = &edit->repro;
    if (index >= repro->step_count)
        return false;
    int operand = find_tensor(repro, ROLE_STEP, index);
    repro->step_count--;
    memmove(&repro->steps[index], &repro->steps[index + 1],
            (size_t)(repro->step_count - index) * sizeof(Step));
    return operand < 0 || remove_tensor(edit, operand);
}

// An optional tensor or an item of a list. The spec's checks refuse the rest.
static bool drop_tensor(Edit *edit, int index, __attribute__((unused)) Arena *arena) {
    const Repro *repro = &edit->repro;
    if (index >= repro->tensor_count || repro->tensor_count <= 2)
        return false;
    const ReproTensor *tensor = &repro->tensors[index];
    if (tensor->role == ROLE_STEP || tensor->role == ROLE_DY)
        return false;
    int gradient = repro->backward && tensor->role == ROLE_INPUT
                       ? find_tensor(repro, ROLE_OUTPUT, tensor->slot)
                       : -1;
    return (gradient < 0 || remove_tensor(edit, gradient)) && remove_tensor(edit, index);
}

static bool drop_write_mode(Edit *edit, int index, __attribute__((unused)) Arena *arena) {
    if (index >= edit->repro.tensor_count)
        return false;
    ReproTensor *tensor = &edit->repro.tensors[index];
    bool has_mode = tensor->write_add || tensor->shares != NOT_SHARED;
    tensor->write_add = false;
    tensor->shares = NOT_SHARED;
    return has_mode;
}

// Number 0 is all at once, since some kernels take only tensors that agree. A packed layout
// stays: its kernel would misread plain data, and so fail for another reason.
static bool drop_layout(Edit *edit, int index, __attribute__((unused)) Arena *arena) {
    bool has_changed = false;
    for (int i = 0; i < edit->repro.tensor_count; i++) {
        ReproTensor *tensor = &edit->repro.tensors[i];
        if ((index > 0 && i != index - 1) || packing_parse(tensor->layout))
            continue;
        has_changed |= tensor->shares == NOT_SHARED && strcmp(tensor->layout, "contiguous") != 0;
        tensor->layout = "contiguous";
    }
    return has_changed;
}

// Written strides fit one shape only, and say less than a name does.
static bool drop_strides(Edit *edit, int index, __attribute__((unused)) Arena *arena) {
    if (index >= edit->repro.tensor_count || !strstr(edit->repro.tensors[index].layout, "strides"))
        return false;
    edit->repro.tensors[index].layout = "strided";
    return true;
}

static bool drop_attr(Edit *edit, int index, Arena *arena) {
    bool has_changed = false;
    edit->repro.attrs = without(edit->repro.attrs, index, arena, &has_changed);
    return has_changed;
}

static bool drop_option(Edit *edit, int index, Arena *arena) {
    bool has_changed = false;
    edit->repro.options = without(edit->repro.options, index, arena, &has_changed);
    return has_changed;
}

static int length_of(const Attr *list) {
    int length = 0;
    for (; list; list = list->next)
        length++;
    return length;
}

bool drop_parts(Shrinker *shrinker) {
    static bool (*const edits[])(Edit *, int, Arena *) = {
        drop_expected, drop_step,    drop_tensor, drop_write_mode,
        drop_layout,   drop_strides, drop_attr,   drop_option,
    };
    const Repro *best = &shrinker->best;
    bool has_shrunk = false;
    for (size_t kind = 0; kind < LENGTH(edits); kind++) {
        // From the last, so that a removal leaves the numbers still to come as they were.
        int most = best->tensor_count + best->step_count + length_of(best->attrs) +
                   length_of(best->options);
        for (int index = most; index >= 0; index--) {
            Edit edit = shrinker_edit(shrinker);
            has_shrunk |=
                edits[kind](&edit, index, &shrinker->scratch) && shrinker_try(shrinker, &edit);
        }
    }
    return has_shrunk;
}
