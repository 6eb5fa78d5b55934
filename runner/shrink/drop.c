// Takes away what a failure may not need: steps, layouts, write modes, tensors and settings.
#include "shrink/passes.h"

static bool remove_tensor(Edit *edit, int index) {
    if (!draft_remove_tensor(&edit->draft, index))
        return false;
    memmove(&edit->shapes[index], &edit->shapes[index + 1],
            (size_t)(edit->draft.tensor_count - index) * sizeof(Shape));
    return true;
}

static int find_tensor(const Draft *draft, Role role, int slot) {
    for (int i = 0; i < draft->tensor_count; i++)
        if (draft->tensors[i].role == role && draft->tensors[i].slot == slot)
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
    bool has_any = index == 0 && edit->draft.expected;
    edit->draft.expected = NULL;
    return has_any;
}

static bool drop_step(Edit *edit, int index, __attribute__((unused)) Arena *arena) {
    Draft *draft = &edit->draft;
    if (index >= draft->step_count)
        return false;
    int operand = find_tensor(draft, ROLE_STEP, index);
    draft->step_count--;
    memmove(&draft->steps[index], &draft->steps[index + 1],
            (size_t)(draft->step_count - index) * sizeof(Step));
    return operand < 0 || remove_tensor(edit, operand);
}

// An optional tensor or an item of a list. The spec's checks refuse the rest.
static bool drop_tensor(Edit *edit, int index, __attribute__((unused)) Arena *arena) {
    const Draft *draft = &edit->draft;
    if (index >= draft->tensor_count || draft->tensor_count <= 2)
        return false;
    const DraftTensor *tensor = &draft->tensors[index];
    if (tensor->role == ROLE_STEP || tensor->role == ROLE_DY)
        return false;
    int gradient = draft->backward && tensor->role == ROLE_INPUT
                       ? find_tensor(draft, ROLE_OUTPUT, tensor->slot)
                       : -1;
    return (gradient < 0 || remove_tensor(edit, gradient)) && remove_tensor(edit, index);
}

static bool drop_write_mode(Edit *edit, int index, __attribute__((unused)) Arena *arena) {
    if (index >= edit->draft.tensor_count)
        return false;
    DraftTensor *tensor = &edit->draft.tensors[index];
    bool has_mode = tensor->write_add || tensor->shares != NOT_SHARED;
    tensor->write_add = false;
    tensor->shares = NOT_SHARED;
    return has_mode;
}

// Number 0 is all at once, since some kernels take only tensors that agree.
static bool drop_layout(Edit *edit, int index, __attribute__((unused)) Arena *arena) {
    bool has_changed = false;
    for (int i = 0; i < edit->draft.tensor_count; i++) {
        DraftTensor *tensor = &edit->draft.tensors[i];
        if (index > 0 && i != index - 1)
            continue;
        has_changed |= tensor->shares == NOT_SHARED && strcmp(tensor->layout, "contiguous") != 0;
        tensor->layout = "contiguous";
    }
    return has_changed;
}

static bool drop_attr(Edit *edit, int index, Arena *arena) {
    bool has_changed = false;
    edit->draft.attrs = without(edit->draft.attrs, index, arena, &has_changed);
    return has_changed;
}

static bool drop_option(Edit *edit, int index, Arena *arena) {
    bool has_changed = false;
    edit->draft.options = without(edit->draft.options, index, arena, &has_changed);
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
        drop_expected, drop_step, drop_tensor, drop_write_mode, drop_layout, drop_attr, drop_option,
    };
    const Draft *best = &shrinker->best;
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
