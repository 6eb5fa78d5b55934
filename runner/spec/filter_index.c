#include "spec/filter_index.h"

#include <ctype.h>
#include <math.h>

#include <xxhash.h>

#include "spec/number.h"

// Values that axis_matches() takes for the same have a hash in common. Others may have one too.

static uint64_t hash_number(double value) {
    value = isnan(value) ? 0 : value + 0.0;
    return XXH3_64bits(&value, sizeof value);
}

static uint64_t hash_text(const char *text) {
    Node node = {.kind = NODE_SCALAR, .text = text};
    bool flag;
    Number number;
    if (number_parse(text, &number))
        return hash_number(number.real);
    if (node_to_boolean(&node, &flag))
        return hash_number(flag);
    Dtype dtype = dtype_parse(text);
    uint64_t hash = 0;
    for (const char *at = dtype ? dtype_name(dtype) : text; *at; at++)
        hash = 131 * hash + (uint64_t)tolower((unsigned char)*at);
    return hash;
}

static uint64_t hash_pair(uint64_t first, uint64_t second) {
    return XXH3_64bits_withSeed(&second, sizeof second, first);
}

// What a scalar is compared with: a map's name, or else the label.
static uint64_t hash_value(const Node *value, const char *label) {
    const char *text = node_text(value->kind == NODE_MAP ? node_get(value, "name") : value);
    return hash_text(text ? text : label);
}

static uint64_t hash_list(const Node *list) {
    uint64_t hash = 0;
    for (int i = 0; i < list->count; i++)
        hash = hash_pair(hash, hash_value(&list->items[i], ""));
    return hash;
}

static uint64_t hash_field(const Node *key) {
    return hash_pair(hash_text(key->text), hash_value(key + 1, ""));
}

// How many hashes stand for what a test wants. With none, it cannot be indexed.
static int count_hashes(const AxisTest *test) {
    const Node *wanted = test->wanted;
    if (wanted->kind == NODE_MAP)
        return wanted->count && node_text(node_value(wanted, 0));
    for (int i = 0; i < node_length(wanted); i++)
        if (!node_text(node_item(wanted, i)))
            return 0;
    return node_length(wanted) + (wanted->kind == NODE_LIST);
}

static uint64_t hash_wanted(const Node *wanted, int which) {
    if (wanted->kind == NODE_MAP)
        return hash_field(node_key(wanted, 0));
    return which < node_length(wanted) ? hash_text(node_item(wanted, which)->text)
                                       : hash_list(wanted);
}

static uint64_t hash_choice(const Axis *axis, int64_t choice) {
    return axis->is_range ? hash_number((double)axis_integer(axis, choice))
                          : hash_value(&axis->values.items[choice], axis->labels[choice]);
}

AxisTest axis_test_of(const Axis *axis, const Node *wanted, Arena *arena) {
    enum { LONG_LIST = 16 };
    AxisTest test = {axis, wanted};
    if (node_length(wanted) < LONG_LIST || !count_hashes(&test))
        return test;
    for (int i = 0; i < wanted->count; i++) {
        uint64_t hash = hash_wanted(wanted, i);
        *table_place(&test.items, arena, &hash, sizeof hash) = (void *)&wanted->items[i];
    }
    return test;
}

bool axis_test_holds(const AxisTest *test, const Combination *combination) {
    const Axis *axis = test->axis;
    int64_t choice = combination_choice(combination, axis);
    if (test->items.count && (axis->is_range || axis->values.items[choice].kind != NODE_LIST)) {
        uint64_t hash = hash_choice(axis, choice);
        const Node *likely = table_find(&test->items, &hash, sizeof hash);
        if (!likely || axis_matches(axis, choice, likely))
            return likely != NULL;
    }
    return axis_matches(axis, choice, test->wanted);
}

static FilterIndex *add_child(FilterIndex *index, Arena *arena, const Axis *axis, uint64_t hash) {
    int known = 0;
    while (known < index->axis_count && index->axes[known] != axis)
        known++;
    if (known == index->axis_count)
        *ARENA_PUSH(arena, index->axes, index->axis_count) = axis;
    const uint64_t step[] = {(uintptr_t)axis, hash};
    void **place = table_place(&index->children, arena, step, sizeof step);
    return *place = *place ? *place : ARENA_NEW(arena, FilterIndex, 1);
}

// Lists multiply a filter's `paths`. Past a few, further lists are left to the caller's own check.
static void add(FilterIndex *index, Arena *arena, const AxisTest *test, const AxisTest *end,
                int64_t paths, int filter) {
    enum { FEW_PATHS = 8 };
    for (; test < end; test++) {
        int count = count_hashes(test);
        if (!count || (count > 1 && paths > FEW_PATHS))
            continue;
        for (int i = 0; i < count; i++)
            add(add_child(index, arena, test->axis, hash_wanted(test->wanted, i)), arena, test + 1,
                end, paths * count, filter);
        return;
    }
    *ARENA_PUSH(arena, index->filters, index->filter_count) = filter;
}

void filter_index_add(FilterIndex *index, Arena *arena, const AxisTest *tests, int test_count,
                      int filter) {
    // The first few are quicker to try than to look up.
    enum { FEW_FILTERS = 8, DEEPEST = 32 };
    static const AxisTest none;
    tests = test_count ? tests : &none;
    add(index, arena, tests, tests + (filter < FEW_FILTERS ? 0 : MIN(test_count, DEEPEST)), 1,
        filter);
}

typedef struct Search {
    const Combination *combination;
    TakeFilter *take;
    void *context;
} Search;

static bool search_from(const FilterIndex *index, const Search *search);

static bool follow(const FilterIndex *index, const Axis *axis, uint64_t hash,
                   const Search *search) {
    const uint64_t step[] = {(uintptr_t)axis, hash};
    const FilterIndex *child = table_find(&index->children, step, sizeof step);
    return child && search_from(child, search);
}

static bool follow_axis(const FilterIndex *index, const Axis *axis, const Search *search) {
    int64_t choice = combination_choice(search->combination, axis);
    if (axis->is_range)
        return follow(index, axis, hash_choice(axis, choice), search);
    const Node *value = &axis->values.items[choice];
    for (int i = 0; i < node_entries(value); i++)
        if (follow(index, axis, hash_field(node_key(value, i)), search))
            return true;
    return follow(index, axis, hash_choice(axis, choice), search) ||
           (value->kind == NODE_LIST && follow(index, axis, hash_list(value), search));
}

static bool search_from(const FilterIndex *index, const Search *search) {
    for (int i = 0; i < index->filter_count; i++)
        if (search->take(index->filters[i], search->context))
            return true;
    for (int i = 0; i < index->axis_count; i++)
        if (follow_axis(index, index->axes[i], search))
            return true;
    return false;
}

bool filter_index_search(const FilterIndex *index, const Combination *combination, TakeFilter *take,
                         void *context) {
    return search_from(index, &(Search){combination, take, context});
}
