// Interval arithmetic over a box of combinations, which is split for as long as it is in doubt.
// A combination whose condition is an error is not kept either, so such values need no bound.
#include "plan/emptiness.h"

enum { MOST_STEPS = 40 * 1000 * 1000, LARGEST_MODULUS = 256 };

typedef __int128 Wide;

typedef struct Search {
    const Template *template;
    Evaluation evaluation; // of the box's first corner, with its errors unheard
    Combination first;
    int64_t *last, *gap; // for each axis: the box's last choice, and from one to the next
    int64_t steps;
} Search;

// What an expression can be within the box.
typedef struct Span {
    bool is_integer;
    int64_t low, high;
    const Axis *loose; // the one to split next; NULL if the value is the same all over the box
    uint64_t stride;   // if above 1, the values lie multiples of it apart, from `low` on
    int64_t modulus;   // of a remainder that is in doubt, or 0
} Span;

static const Span any_integer = {true, INT64_MIN, INT64_MAX}, either = {true, 0, 1};

static int64_t width(const Search *search, const Axis *axis) {
    ptrdiff_t i = axis - search->template->matrix.axes;
    return search->last[i] - search->first.choices[i];
}

// Lists come first: they are short, and text has no bounds.
static const Axis *looser(const Search *search, const Axis *a, const Axis *b) {
    if (!a || !b)
        return a ? a : b;
    if (a->is_range != b->is_range)
        return a->is_range ? b : a;
    return width(search, b) > width(search, a) ? b : a;
}

static Span exactly(int64_t value) {
    return (Span){true, value, value};
}

static Span between(Wide low, Wide high, uint64_t stride) {
    return (Span){true, (int64_t)MIN(MAX(low, INT64_MIN), INT64_MAX),
                  (int64_t)MIN(MAX(high, INT64_MIN), INT64_MAX),
                  .stride = low < INT64_MIN || high > INT64_MAX ? 1 : stride};
}

static uint64_t gcd(uint64_t a, uint64_t b) {
    return a == 1 || b == 1 ? 1 : b ? gcd(b, a % b) : a;
}

// 0 for a single value, which leaves a gcd as it is.
static uint64_t stride_of(Span span) {
    return span.low == span.high ? 0 : MAX(span.stride, 1);
}

static uint64_t magnitude(Wide value) {
    Wide size = value < 0 ? -value : value;
    return size > UINT64_MAX ? 1 : (uint64_t)size;
}

static bool is_false(Span span) {
    return span.is_integer && !span.low && !span.high;
}

static bool is_true(Span span) {
    return span.is_integer && (span.low > 0 || span.high < 0);
}

static Span decide(bool surely, bool surely_not) {
    return surely || surely_not ? exactly(surely) : either;
}

static Span of_path(Search *search, const Expression *path) {
    const Axis *axis = path->axis;
    ptrdiff_t number = axis - search->template->matrix.axes;
    int64_t *choice = &search->first.choices[number];
    int64_t first = *choice, last = first + width(search, axis), value;
    Span span = {true, INT64_MAX, INT64_MIN, first < last ? axis : NULL};
    if (axis->is_range) {
        int64_t a = axis_integer(axis, first), b = axis_integer(axis, last);
        return (Span){true, MIN(a, b), MAX(a, b), span.loose,
                      magnitude((Wide)axis->step * search->gap[number])};
    }
    for (; span.is_integer && *choice <= last; ++*choice) {
        search->steps += 8;
        span.is_integer = evaluate_integer(&search->evaluation, path, &value);
        if (span.is_integer)
            span = (Span){true, MIN(span.low, value), MAX(span.high, value), span.loose};
    }
    *choice = first;
    return span;
}

static Wide floor_divide(Wide a, Wide b) {
    return a / b - (a % b && (a < 0) != (b < 0));
}

// With a divisor of one sign, both are monotonic in each operand.
static Span of_corners(Operation operation, Span a, Span b) {
    Wide low = 0, high = 0;
    for (int corner = 0; corner < 4; corner++) {
        Wide x = corner & 1 ? a.high : a.low, y = corner & 2 ? b.high : b.low;
        Wide value = operation == DO_MULTIPLY ? x * y : floor_divide(x, y);
        low = corner ? MIN(low, value) : value;
        high = corner ? MAX(high, value) : value;
    }
    if (operation == DO_DIVIDE || MAX(stride_of(a), stride_of(b)) > INT64_MAX)
        return between(low, high, 1);
    Wide s = stride_of(a), t = stride_of(b);
    return between(low, high,
                   gcd(magnitude(s * t), gcd(magnitude(s * b.low), magnitude(t * a.low))));
}

static Span of_remainder(Span a, Span b) {
    if (b.low != b.high || b.low <= 0)
        return between(MIN((Wide)b.low + 1, 0), MAX((Wide)b.high - 1, 0), 1);
    Wide quotient = floor_divide(a.low, b.low), first = a.low - quotient * b.low;
    if (quotient == floor_divide(a.high, b.low))
        return between(first, a.high - quotient * b.low, a.stride);
    uint64_t stride = gcd(stride_of(a), (uint64_t)b.low);
    return between(first % stride, b.low - (Wide)stride + first % stride, stride);
}

static bool are_apart(Span a, Span b) {
    if (a.high < b.low || b.high < a.low)
        return true;
    uint64_t stride = gcd(stride_of(a), stride_of(b));
    return stride > 1 && magnitude((Wide)a.low - b.low) % stride;
}

static Span of_integers(Operation operation, Span a, Span b) {
    bool same = a.low == b.high && a.high == b.low;
    switch (operation) {
    case DO_EQUAL:
        return decide(same, are_apart(a, b));
    case DO_UNEQUAL:
        return decide(are_apart(a, b), same);
    case DO_LESS:
        return decide(a.high < b.low, a.low >= b.high);
    case DO_AT_MOST:
        return decide(a.high <= b.low, a.low > b.high);
    case DO_GREATER:
        return of_integers(DO_LESS, b, a);
    case DO_AT_LEAST:
        return of_integers(DO_AT_MOST, b, a);
    case DO_ADD:
        return between((Wide)a.low + b.low, (Wide)a.high + b.high, gcd(stride_of(a), stride_of(b)));
    case DO_SUBTRACT:
        return between((Wide)a.low - b.high, (Wide)a.high - b.low, gcd(stride_of(a), stride_of(b)));
    case DO_MULTIPLY:
        return of_corners(operation, a, b);
    case DO_DIVIDE:
        return is_true(b) ? of_corners(operation, a, b) : any_integer;
    default:
        return of_remainder(a, b);
    }
}

static Span of_operation(Operation operation, Span a, Span b) {
    if (operation == DO_NOT)
        return decide(is_false(a), is_true(a));
    if (operation == DO_AND)
        return decide(is_true(a) && is_true(b), is_false(a) || is_false(b));
    if (operation == DO_OR)
        return decide(is_true(a) || is_true(b), is_false(a) && is_false(b));
    if (a.is_integer && b.is_integer)
        return of_integers(operation, a, b);
    return operation < DO_ADD ? either : (Span){0};
}

static Span span_of(Search *search, const Expression *expression) {
    search->steps++;
    if (expression->operation == DO_PATH)
        return of_path(search, expression);
    if (!expression->left)
        return expression->constant.kind == VALUE_INTEGER ? exactly(expression->constant.integer)
                                                          : (Span){0};
    Span a = span_of(search, expression->left);
    Span b = expression->right ? span_of(search, expression->right) : exactly(0);
    Span span = of_operation(expression->operation, a, b);
    if (span.is_integer && span.low == span.high)
        return span;
    span.loose = looser(search, a.loose, b.loose);
    bool has_modulus = expression->operation == DO_REMAINDER && b.low == b.high;
    span.modulus = has_modulus && b.low <= LARGEST_MODULUS ? b.low : MAX(a.modulus, b.modulus);
    if (span.loose)
        return span;
    int64_t value;
    search->steps += 8;
    return evaluate_integer(&search->evaluation, expression, &value) ? exactly(value) : span;
}

static Span of_exclusion(Search *search, const Filter *exclusion) {
    Span span = exactly(true);
    for (int i = 0; i < exclusion->test_count; i++) {
        const AxisTest *test = &exclusion->tests[i];
        search->steps += 8 * (int64_t)MAX(node_length(test->wanted), 1);
        if (width(search, test->axis))
            span = (Span){true, 0, 1, looser(search, span.loose, test->axis)};
        else if (!axis_matches(test->axis, combination_choice(&search->first, test->axis),
                               test->wanted))
            return exactly(false);
    }
    return span;
}

static bool box_is_empty(Search *search);

// Of the part of the box where axis `i` takes only these choices.
static bool part_is_empty(Search *search, ptrdiff_t i, int64_t first, int64_t end, int64_t gap) {
    int64_t before[] = {search->first.choices[i], search->last[i], search->gap[i]};
    search->first.choices[i] = first;
    search->last[i] = end - (end - first) % gap;
    search->gap[i] = gap;
    bool is_empty = box_is_empty(search);
    search->first.choices[i] = before[0];
    search->last[i] = before[1];
    search->gap[i] = before[2];
    return is_empty;
}

// Halves tell nothing of a remainder, so for one a range is split by its residues.
static bool parts_are_empty(Search *search, const Axis *axis, int64_t modulus) {
    ptrdiff_t i = axis - search->template->matrix.axes;
    int64_t first = search->first.choices[i], last = search->last[i], gap = search->gap[i];
    int64_t gaps = (last - first) / gap, residues = 1;
    if (axis->is_range && modulus > 1)
        residues = modulus / (int64_t)gcd(magnitude((Wide)axis->step * gap), (uint64_t)modulus);
    if (residues == 1 || residues > gaps) {
        int64_t middle = first + gaps / 2 * gap;
        return part_is_empty(search, i, first, middle, gap) &&
               part_is_empty(search, i, middle + gap, last, gap);
    }
    for (int64_t residue = 0; residue < residues; residue++)
        if (!part_is_empty(search, i, first + residue * gap, last, residues * gap))
            return false;
    return true;
}

static bool box_is_empty(Search *search) {
    const Template *template = search->template;
    const Expression *condition = template->where.condition;
    Span kept = condition ? span_of(search, condition) : exactly(true);
    if (is_false(kept))
        return true;
    const Axis *axis = kept.loose;
    for (int i = 0; i < template->exclusion_count; i++) {
        Span dropped = of_exclusion(search, &template->exclusions[i]);
        if (is_true(dropped))
            return true;
        axis = looser(search, axis, dropped.loose);
    }
    return axis && search->steps <= MOST_STEPS && parts_are_empty(search, axis, kept.modulus);
}

bool matrix_is_surely_empty(const Template *template) {
    const Matrix *matrix = &template->matrix;
    Diagnostics unheard = {0};
    Store store = {.diagnostics = &unheard};
    Search search = {.template = template,
                     .first = {matrix, ARENA_NEW(&store.arena, int64_t, matrix->axis_count)},
                     .last = ARENA_NEW(&store.arena, int64_t, matrix->axis_count),
                     .gap = ARENA_NEW(&store.arena, int64_t, matrix->axis_count)};
    search.evaluation = (Evaluation){&store, &search.first, template->where.where};
    for (int i = 0; i < matrix->axis_count; i++) {
        search.last[i] = matrix->axes[i].count - 1;
        search.gap[i] = 1;
    }
    bool is_empty = box_is_empty(&search);
    diagnostics_free(&unheard);
    store_free(&store);
    return is_empty;
}
