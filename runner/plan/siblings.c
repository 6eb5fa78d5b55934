#include "plan/segment.h"

#include <stdlib.h>

#include "base/order.h"

enum {
    // Results wait in memory for those of the jobs between, so siblings must be near each other.
    WIDEST_SPAN = 4096,
    MOST_SIBLINGS = 256,

    // A smaller case has nothing to save: its time goes to calling the kernel.
    FEWEST_SCALARS = 4096,
};

typedef enum Use { USE_LAYOUT = 1, USE_PROBLEM = 2 } Use;

// `uses` has an item for each axis.
static void note_expression(const Matrix *matrix, const Expression *expression, Use use,
                            unsigned char *uses) {
    if (!expression)
        return;
    if (expression->operation == DO_PATH)
        uses[expression->axis - matrix->axes] |= use;
    note_expression(matrix, expression->left, use, uses);
    note_expression(matrix, expression->right, use, uses);
}

static void note_node(const Template *template, const Node *node, Use use, bool has_tensors,
                      unsigned char *uses) {
    if (!node || !node->has_reference)
        return;
    if (node->kind == NODE_SCALAR) {
        note_expression(&template->matrix, table_find_text(&template->references, node->text), use,
                        uses);
    } else if (node->kind == NODE_MAP) {
        for (int i = 0; i < node->count; i++) {
            bool is_layout = has_tensors && node_is_word(node_key(node, i), "layout");
            note_node(template, node_value(node, i), is_layout ? USE_LAYOUT : use, has_tensors,
                      uses);
        }
    } else {
        for (int i = 0; i < node->count; i++)
            note_node(template, &node->items[i], use, has_tensors, uses);
    }
}

// Each job of a cohort keeps its own labels, implementations and settings.
static bool defines_problem(CaseKey key) {
    return key != KEY_IMPLEMENTATIONS && key != KEY_TAGS && key != KEY_DESCRIPTION &&
           key != KEY_LINK && key < KEY_TOLERANCE;
}

static const unsigned char *find_uses(const Template *template, Arena *arena) {
    unsigned char *uses = ARENA_NEW(arena, unsigned char, template->matrix.axis_count);
    for (CaseKey key = KEY_OP; key < KEY_COUNT; key++)
        if (defines_problem(key))
            note_node(template, template->keys[key], USE_PROBLEM,
                      key == KEY_INPUTS || key == KEY_OUTPUTS || key == KEY_POST, uses);
    return uses;
}

// It must vary more slowly than those before it.
static void add_axis(Siblings *siblings, LayoutAxis axis, Arena *arena) {
    *ARENA_PUSH(arena, siblings->axes, siblings->axis_count) = axis;
    if (!siblings->count)
        *ARENA_PUSH(arena, siblings->offsets, siblings->count) = 0;
    int inner = siblings->count;
    for (int64_t i = inner; i < inner * axis.count; i++) {
        int64_t offset = siblings->offsets[i - inner] + axis.stride;
        *ARENA_PUSH(arena, siblings->offsets, siblings->count) = offset;
    }
}

void siblings_find(Segment *segment, Arena *arena) {
    const Matrix *matrix = &segment->template->matrix;
    Siblings *siblings = &segment->siblings;
    *siblings = (Siblings){0};
    if (segment->count < 2)
        return;
    const unsigned char *uses = find_uses(segment->template, arena);
    int64_t stride = 1;
    for (int i = matrix->axis_count - 1; i >= 0; stride *= matrix->axes[i--].count) {
        int64_t count = matrix->axes[i].count;
        if (uses[i] == USE_LAYOUT && count > 1 &&
            count <= MOST_SIBLINGS / MAX(siblings->count, 1) &&
            MIN(stride * count, segment->count) <= WIDEST_SPAN)
            add_axis(siblings, (LayoutAxis){stride, count}, arena);
    }
    if (siblings->count)
        siblings->can_share = bitset_new(arena, segment->count);
}

// Elements that overlap get equal values, so such a layout has data of its own.
static bool has_overlap(const Operand *operand) {
    return !operand->tensor.sparse && layout_may_overlap(&operand->layout, &operand->tensor.shape);
}

static bool can_share(const Case *test_case) {
    if (test_case->invalid || test_case->baseline_kind != BASELINE_REFERENCE ||
        test_case->problem.op->follows_answers)
        return false;
    int64_t scalars = 0;
    for (int i = 0; i < test_case->operand_count; i++) {
        if (has_overlap(&test_case->operands[i]))
            return false;
        scalars += MIN(tensor_scalars(&test_case->operands[i].tensor), FEWEST_SCALARS);
    }
    return scalars >= FEWEST_SCALARS;
}

bool siblings_note(Segment *segment, int64_t index, const Case *test_case) {
    if (!segment->siblings.can_share || !can_share(test_case))
        return false;
    bitset_add(segment->siblings.can_share, index);
    return true;
}

enum { NO_JOB = -1 };

static bool is_noted(const Siblings *siblings, int64_t index) {
    return siblings->can_share && index != NO_JOB && bitset_has(siblings->can_share, index);
}

static int64_t job_with(const Segment *segment, int64_t combination) {
    if (!segment->numbers)
        return combination;
    const int64_t *found = bsearch(&combination, segment->numbers, (size_t)segment->count,
                                   sizeof combination, compare_int64);
    return found ? found - segment->numbers : NO_JOB;
}

static int64_t first_sibling(const Siblings *siblings, int64_t combination) {
    for (const LayoutAxis *axis = siblings->axes; axis < siblings->axes + siblings->axis_count;
         axis++)
        combination -= combination / axis->stride % axis->count * axis->stride;
    return combination;
}

int siblings_cohort(const Segment *segment, int64_t index, int most, int64_t *numbers) {
    const Siblings *siblings = &segment->siblings;
    numbers[0] = segment->first + index;
    if (!is_noted(siblings, index))
        return 1;
    int64_t first = first_sibling(siblings, segment->numbers ? segment->numbers[index] : index);
    int64_t sharing[MOST_SIBLINGS];
    int count = 0, rank = 0;
    for (int i = 0; i < siblings->count; i++) {
        int64_t sibling = job_with(segment, first + siblings->offsets[i]);
        if (sibling == index)
            rank = count;
        if (is_noted(siblings, sibling))
            sharing[count++] = segment->first + sibling;
    }
    // As few cohorts as `most` allows, and of about one size.
    int cohorts = DIVIDE_UP(count, most), size = 0;
    for (int i = 0; i < count; i++)
        if (i * cohorts / count == rank * cohorts / count)
            numbers[size++] = sharing[i];
    return size;
}
