#include "../unit.h"

#include "base/shuffle.h"
#include "plan/plan.h"
#include "result/id.h"
#include "tensor/fill.h"

static const char *random_bytes(Arena *arena, uint64_t key) {
    static const char awkward[] = "[]=,@:%41 '\"\n\\a\xc3\xa9\xff";
    size_t length = 1 + fill_random_bits(key, 0) % 12;
    char *text = ARENA_NEW(arena, char, length + 1);
    for (size_t i = 0; i < length; i++)
        text[i] = awkward[fill_random_bits(key, i + 1) % (sizeof awkward - 1)];
    return text;
}

TEST(any_name_and_label_survive_an_id) {
    Arena arena = {0};
    for (uint64_t key = 0; key < 6000; key += 3) {
        const char *name = random_bytes(&arena, key);
        Param params[] = {{"a", random_bytes(&arena, key + 1)},
                          {"b", random_bytes(&arena, key + 2)}};
        Text text = {0};
        id_add_variant(&text, name, params, 2);
        text_add(&text, "@cpu");
        const char *id = text_finish(&text, &arena);
        assert_null(strpbrk(id, ": '\"\n\\\xff"));

        IdParts parts;
        assert_true(id_parse(id, &arena, &parts));
        assert_string_equal(parts.name, name);
        assert_int_equal(parts.param_count, 2);
        assert_string_equal(parts.params[0].label, params[0].label);
        assert_string_equal(parts.params[1].label, params[1].label);
        assert_string_equal(parts.impl, "cpu");
    }
    arena_free(&arena);
}

TEST(broken_ids_are_refused) {
    Arena arena = {0};
    const char *ids[] = {"", "@cpu", "a[", "a[]", "a[n]", "a[n=1", "a[n=1,]", "a[n=1]x"};
    for (size_t i = 0; i < LENGTH(ids); i++)
        assert_false(id_parse(ids[i], &arena, &(IdParts){0}));
    arena_free(&arena);
}

TEST(the_shuffle_is_a_permutation) {
    for (int64_t size = 1; size <= 300; size++) {
        bool is_seen[300] = {0};
        for (int64_t i = 0; i < size; i++) {
            int64_t number = shuffled_in_rounds(4, 0, i, size);
            assert_true(number >= 0 && number < size && !is_seen[number]);
            is_seen[number] = true;
        }
    }
    assert_true(shuffled_in_rounds(4, 0, 0, INT64_MAX) >= 0);
}

// With 10,000 draws a count is 1,000 give or take 30, so 150 is five standard deviations.
TEST(a_sample_spreads_over_the_first_and_the_last_axis) {
    const int64_t size = 1000000000000;
    int first[10] = {0}, last[10] = {0};
    for (int64_t i = 0; i < 10000; i++) {
        first[shuffled_in_rounds(4, 0, i, size) / (size / 10)]++;
        last[shuffled_in_rounds(4, 0, i, size) % 10]++;
    }
    for (int i = 0; i < 10; i++) {
        assert_in_range(first[i], 850, 1150);
        assert_in_range(last[i], 850, 1150);
    }
}

TEST(the_search_of_a_huge_matrix_of_which_nothing_is_left_ends_at_the_limit) {
    Arena arena = {0};
    ImplList known_impls = impl_list_builtin(&arena);
    PlanRequest request = {.known_impls = &known_impls,
                           .most_walked = 5000,
                           .piped_text =
                               "op: relu\n"
                               "matrix: {a: {from: 1, to: 999999}, b: {from: 1, to: 999999}}\n"
                               "inputs: {x: {shape: [$a, $b]}}\n"
                               "sample: 200\n"
                               "where: a + b < 0\n"};
    strings_add(&request.targets, &arena, "-");
    Diagnostics diagnostics = {0};
    Plan *plan = plan_load(&request, &diagnostics);
    char printed[1024] = {0};
    FILE *stream = fmemopen(printed, sizeof printed - 1, "w");
    diagnostics_print(&diagnostics, stream);
    fclose(stream);
    assert_non_null(
        strstr(printed, ":5:8: error: no combination is left after this, of the 5000 tried"));
    diagnostics_free(&diagnostics);
    plan_free(plan);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_name_and_label_survive_an_id),
        cmocka_unit_test(broken_ids_are_refused),
        cmocka_unit_test(the_shuffle_is_a_permutation),
        cmocka_unit_test(a_sample_spreads_over_the_first_and_the_last_axis),
        cmocka_unit_test(the_search_of_a_huge_matrix_of_which_nothing_is_left_ends_at_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
