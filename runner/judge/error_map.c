// A small picture of where a check's wrong elements lie, whatever the size of the tensor.
#include "judge/evidence.h"

enum { AXIS_CELLS = 80, PLANE_CELLS = 32 };
_Static_assert((int)MOST_MAP_AXES >= (int)MAX_RANK, "a map must hold every shape");

// One axis, cut into cells.
typedef struct Ruler {
    int64_t size;
    int cells;
} Ruler;

static Ruler ruler_of(const Shape *shape, int axis, int most) {
    return (Ruler){shape->sizes[axis], (int)MIN(shape->sizes[axis], most)};
}

static int64_t cell_start(Ruler ruler, int cell) {
    return (cell * ruler.size + ruler.cells - 1) / ruler.cells;
}

static int cell_of(Ruler ruler, int64_t index) {
    return (int)(index * ruler.cells / ruler.size);
}

static int64_t cell_length(Ruler ruler, int cell) {
    return cell_start(ruler, cell + 1) - cell_start(ruler, cell);
}

// The wrong elements of one run of the last axis, from `first` up to `end`.
static int64_t count_wrong(const Evidence *evidence, int64_t first, int64_t end) {
    int64_t parts = dtype_info(evidence->check->actual->dtype)->parts, wrong = 0;
    for (int64_t i = first; i < end; i++)
        wrong += evidence->is_wrong[i * parts] | evidence->is_wrong[(i + 1) * parts - 1];
    return wrong;
}

// Counts by the cells of one axis, or of two. `down` is then the earlier one; else it is -1.
typedef struct Tally {
    int down, across;
    Ruler rows, columns;
    int64_t *wrong;
} Tally;

static Tally tally_of(const Shape *shape, int down, int across, Arena *arena) {
    Tally tally = {down, across, down < 0 ? (Ruler){1, 1} : ruler_of(shape, down, PLANE_CELLS),
                   ruler_of(shape, across, down < 0 ? AXIS_CELLS : PLANE_CELLS)};
    tally.wrong = ARENA_NEW(arena, int64_t, tally.rows.cells * tally.columns.cells);
    return tally;
}

// Takes in the run of the last axis that starts at element `first`.
static void tally_run(Tally *tally, const Evidence *evidence, int64_t first, const int64_t *index,
                      int64_t wrong) {
    int64_t *row = tally->wrong;
    if (tally->down >= 0)
        row += (ptrdiff_t)cell_of(tally->rows, index[tally->down]) * tally->columns.cells;
    if (tally->across < evidence->check->actual->shape.rank - 1) {
        row[cell_of(tally->columns, index[tally->across])] += wrong;
        return;
    }
    for (int cell = 0; cell < tally->columns.cells; cell++)
        row[cell] += count_wrong(evidence, first + cell_start(tally->columns, cell),
                                 first + cell_start(tally->columns, cell + 1));
}

static void fill_tallies(Tally *tallies, int count, const Evidence *evidence) {
    const Tensor *output = evidence->check->actual;
    int64_t run = output->shape.sizes[output->shape.rank - 1], index[MAX_RANK];
    for (int64_t first = 0, end = tensor_count(output); first < end; first += run) {
        int64_t wrong = count_wrong(evidence, first, first + run);
        if (!wrong)
            continue;
        shape_unflatten(&output->shape, first, index);
        for (int i = 0; i < count; i++)
            tally_run(&tallies[i], evidence, first, index, wrong);
    }
}

static const char *draw_row(const Tally *tally, int row, int64_t elements, Arena *arena) {
    int64_t depth =
        elements / tally->rows.size / tally->columns.size * cell_length(tally->rows, row);
    char *digits = ARENA_NEW(arena, char, tally->columns.cells + 1);
    for (int cell = 0; cell < tally->columns.cells; cell++) {
        int64_t wrong = tally->wrong[row * tally->columns.cells + cell];
        digits[cell] =
            (char)(wrong ? '1' + 8 * wrong / (depth * cell_length(tally->columns, cell)) : '0');
    }
    return digits;
}

// Whether some of an axis's cells are clean, or else how far they differ.
static int contrast(const char *digits) {
    int low = '9', high = '0';
    for (; *digits; digits++) {
        low = MIN(low, *digits);
        high = MAX(high, *digits);
    }
    return low == '0' ? 3 : (high - low) / 3;
}

// The axis that tells most, the later of equals, or -1.
static int telling_axis(const ErrorMap *map, int taken) {
    int best = -1;
    for (int axis = 0; axis < map->rank; axis++)
        if (axis != taken && map->shape[axis] > 1 &&
            (best < 0 || contrast(map->axes.items[axis]) >= contrast(map->axes.items[best])))
            best = axis;
    return best;
}

ErrorMap evidence_map(const Evidence *evidence, Arena *arena) {
    const Tensor *output = evidence->check->actual;
    const Shape *shape = &output->shape;
    if (!evidence->check->wrong || !shape->rank)
        return (ErrorMap){0};
    ErrorMap map = {arena_string(arena, output->name), shape->rank};
    Tally tallies[MAX_RANK];
    for (int axis = 0; axis < shape->rank; axis++) {
        map.shape[axis] = shape->sizes[axis];
        tallies[axis] = tally_of(shape, -1, axis, arena);
    }
    fill_tallies(tallies, shape->rank, evidence);
    for (int axis = 0; axis < shape->rank; axis++)
        strings_add(&map.axes, arena, draw_row(&tallies[axis], 0, tensor_count(output), arena));

    int one = telling_axis(&map, -1), other = telling_axis(&map, one);
    if (other < 0)
        return map;
    map.row_axis = MIN(one, other);
    map.column_axis = MAX(one, other);
    Tally plane = tally_of(shape, map.row_axis, map.column_axis, arena);
    fill_tallies(&plane, 1, evidence);
    for (int row = 0; row < plane.rows.cells; row++)
        strings_add(&map.rows, arena, draw_row(&plane, row, tensor_count(output), arena));
    return map;
}
