// The proof that a matrix is empty, against a walk of the whole matrix.
#include "../unit.h"

#include "plan/emptiness.h"
#include "spec/spec.h"

static unsigned roll(unsigned sides) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(state >> 33) % sides;
}

#define ONE_OF(...) ((const char *[]){__VA_ARGS__}[roll(LENGTH(((const char *[]){__VA_ARGS__})))])

static void add_number(Text *text, int depth) {
    if (!depth || !roll(4)) {
        text_add(text, ONE_OF("a", "a", "b", "b", "c", "1", "2", "3", "4", "6", "-2", "-5",
                              "4611686018427387904"));
        return;
    }
    text_add(text, "(");
    add_number(text, depth - 1);
    text_add(text, ONE_OF(" + ", " - ", " * ", " * ", " // ", " % ", " % "));
    add_number(text, depth - 1);
    text_add(text, ")");
}

static void add_condition(Text *text, int depth) {
    text_add(text, ONE_OF("(", "(", "(", "not ("));
    if (depth && roll(2)) {
        add_condition(text, depth - 1);
        text_add(text, ONE_OF(" and ", " and ", " or "));
        add_condition(text, depth - 1);
    } else if (roll(8)) {
        add_number(text, 3);
        text_add(text, ONE_OF(" == ", " == ", " == ", " != ", " < ", " <= ", " > ", " >= "));
        add_number(text, 1);
    } else {
        text_add(text, ONE_OF("d == 'x'", "d != 'y'", "a < 0.5"));
    }
    text_add(text, ")");
}

static void add_spec(Text *text) {
    text_add(text, "op: relu\n"
                   "matrix: {a: {from: -4, to: 4}, b: {from: 11, to: -9, step: -4}, c: [6, -3, 0],"
                   " d: [x, y]}\n"
                   "tags: [$a, $b, $c, $d]\n");
    text_add(text, ONE_OF("", "exclude: [{d: x}]\n", "exclude: [{c: [6, 0]}, {a: 1, c: -3}]\n"));
    text_add(text, "where: ");
    add_condition(text, 2);
}

TEST(a_proof_agrees_with_the_walk) {
    int proofs = 0;
    for (int round = 0; round < 3000; round++) {
        Text text = {0};
        add_spec(&text);
        Diagnostics diagnostics = {0};
        Store store = {.diagnostics = &diagnostics, .piped_text = text.data};
        Spec spec;
        spec_read(&store, "-", &spec);
        assert_int_equal(diagnostics.raised, 0);
        const Template *template = spec.templates[0];
        Combination combination = {&template->matrix, (int64_t[4]){0}};
        bool is_empty = true;
        for (int64_t number = 0; is_empty && number < template->matrix.size; number++) {
            combination_seek(&combination, number);
            is_empty = !template_keeps(template, &store, &combination);
        }
        // A condition that is an error somewhere may leave the proof in doubt.
        bool is_proved = matrix_is_surely_empty(template);
        if (is_proved ? !is_empty : is_empty && !diagnostics.raised)
            fail_msg("the proof says %d of:\n%s", is_proved, text.data);
        proofs += is_proved;
        store_free(&store);
        diagnostics_free(&diagnostics);
        text_free(&text);
    }
    assert_in_range(proofs, 500, 2500);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_proof_agrees_with_the_walk)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
