#include "planned.h"

#include <math.h>

static void assert_names(const Case *test_case, const char *names) {
    Text text = {0};
    for (int i = 0; i < test_case->operand_count; i++)
        text_format(&text, "%s%s", i ? " " : "", test_case->operands[i].tensor.name);
    assert_string_equal(text_finish(&text, &planned.arena), names);
}

#define assert_shape(tensor, expected)                                                             \
    assert_string_equal(shape_text(&(tensor)->shape).text, expected)

TEST(literals_are_rounded_or_exact) {
    const Case *c = only_case("{op: add, dtype: bf16, inputs: {a: {values: [[1.00390625, '-0.0']]},"
                              "b: {shape: [1, 2], values: [0x1.8p3, -.inf]}}}");
    assert_shape(c->problem.in[0], "[1, 2]");
    assert_memory_equal(c->recipes[0].values, ((uint16_t[]){0x3f80, 0x8000}), 4);
    assert_memory_equal(c->recipes[1].values, ((uint16_t[]){0x4140, 0xff80}), 4);

    c = only_case(
        "{op: identity, dtype: u64, inputs: {x: {values: [18446744073709551615, True]}}}");
    assert_memory_equal(c->recipes[0].values, ((uint64_t[]){UINT64_MAX, 1}), 16);
    c = only_case("{op: identity, dtype: c64, inputs: {x: {values: [1+2j, 3]}}}");
    assert_memory_equal(c->recipes[0].values, ((float[]){1, 2, 3, 0}), 16);
}

TEST(a_long_list_is_converted_for_each_type_and_each_reference) {
    plan_text(
        "op: identity\nmatrix: {t: [i8, i16], n: [7, 8]}\ndtype: $t\ncases:\n"
        "- inputs: {x: {values: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, 4, 5, $n]}}\n"
        "- {seed: $n, inputs: {x: {values: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, 4, 5, 6]}}}",
        NULL);
    assert_int_equal(((const int8_t *)case_at(0)->recipes[0].values)[16], 7);
    assert_int_equal(((const int8_t *)case_at(1)->recipes[0].values)[16], 8);
    assert_int_equal(((const int8_t *)case_at(4)->recipes[0].values)[16], 6);
    assert_int_equal(((const int16_t *)case_at(7)->recipes[0].values)[16], 6);
}

TEST(set_counts_row_major_and_from_the_end) {
    const Case *c = only_case("{op: relu, inputs: {x: {shape: [3, 4], fill: {ramp: [1, 0.5]},"
                              "set: [{at: [1, -1], value: nan}]}}}");
    assert_int_equal(c->recipes[0].fill.kind, FILL_RAMP);
    assert_true(c->recipes[0].fill.reals[1] == 0.5);
    assert_int_equal(c->recipes[0].overrides[0].index, 7);
    float value;
    memcpy(&value, c->recipes[0].overrides[0].value.bytes, sizeof value);
    assert_true(isnan(value));
}

TEST(a_buffer_belongs_to_its_first_user) {
    const Case *c = only_case("{op: sum, outputs: {y: {write: {inplace: 'x[2]'}}}, inputs: {x: ["
                              "{same_as: 'x[2]'}, {same_as: 'x[2]'},"
                              "{shape: [2, 3], layout: transposed, fill: special}]}}");
    assert_int_equal(c->operands[0].shares, NOT_SHARED);
    assert_int_equal(c->recipes[0].fill.kind, FILL_SPECIAL);
    for (int i = 1; i < 4; i++) {
        assert_int_equal(c->operands[i].shares, 0);
        assert_int_equal(c->operands[i].layout.strides[1], 2);
    }
}

TEST(steps_come_before_the_seeded_output) {
    const Case *c = only_case("{op: relu, dtype: f16, inputs: {x: {shape: [2, 3]}}, post: ["
                              "{op: accumulate}, {op: accumulate, attrs: {scale: 2}},"
                              "{op: add, b: {shape: [3]}}]}");
    assert_names(c, "x post[2].b y");
    assert_null(c->problem.steps[0].op);
    assert_true(attrs_real(c->problem.steps[0].attrs, "scale") == 1);
    assert_true(attrs_real(c->problem.steps[1].attrs, "scale") == 2);
    assert_ptr_equal(c->problem.steps[2].b, &c->operands[1].tensor);
    assert_int_equal(c->problem.steps[2].b->dtype, OPSPEC_F16);
    assert_true(c->operands[2].is_seeded && !c->problem.write_add[0]);
}

TEST(going_backward_y_describes_dy) {
    const Case *c = only_case(
        "{op: concat, direction: backward, attrs: {axis: 0},"
        "inputs: {x: [{shape: [2, 3], layout: transposed}, {shape: [4, 3], layout: {strides: [0, "
        "1]}}]},"
        "outputs: {y: {dtype: f16, layout: transposed, write: add, fill: {constant: 1}}}}");
    assert_names(c, "x[0] x[1] dy dx[0] dx[1]");
    assert_shape(c->problem.dy[0], "[6, 3]");
    assert_int_equal(c->problem.dy[0]->dtype, OPSPEC_F16);
    assert_int_equal(c->operands[2].layout.strides[1], 6);
    assert_int_equal(c->recipes[2].kind, RECIPE_OPERATOR);
    assert_int_equal(c->problem.out[0]->dtype, OPSPEC_F32);
    assert_int_equal(c->operands[3].layout.strides[1], 2);
    assert_int_equal(c->operands[4].layout.strides[0], 3);
    assert_true(c->problem.write_add[0] && c->problem.write_add[1] && c->operands[4].is_seeded);
    assert_int_equal(c->recipes[4].fill.kind, FILL_CYCLE);
}

TEST(only_the_first_gradient_takes_the_place_of_dy) {
    const Case *c = only_case("{op: add, direction: backward, outputs: {y: {write: inplace}},"
                              "inputs: {a: {shape: [2]}, b: {shape: [2]}}}");
    assert_names(c, "a b dy da db");
    assert_int_equal(c->operands[3].shares, 2);
    assert_int_equal(c->operands[4].shares, NOT_SHARED);
}

TEST(csr_entries_are_sorted_by_row_with_their_values) {
    plan_text("{op: sparse_matmul, matrix: {format: [coo, csr]}, inputs: {b: {shape: [3, 1]},"
              "a: {shape: [2, 3], values: [10, 20, 30],"
              "sparse: {format: $format, indices: [[1, 2], [0, 1], [1, 0]]}}}}",
              NULL);
    assert_memory_equal(case_at(0)->problem.in[0]->sparse->rows, ((int32_t[]){1, 0, 1}), 12);
    const Case *c = case_at(1);
    assert_memory_equal(c->problem.in[0]->sparse->rows, ((int32_t[]){0, 1, 1}), 12);
    assert_memory_equal(c->problem.in[0]->sparse->columns, ((int32_t[]){1, 2, 0}), 12);
    assert_memory_equal(c->recipes[0].values, ((float[]){20, 10, 30}), 12);
}

TEST(an_invalid_case_has_empty_outputs) {
    const Case *c = only_case("{op: add, inputs: {a: {shape: [2]}, b: {shape: [3]}},"
                              "outputs: {y: {layout: nChw8c}}, expect: {error: true}}");
    assert_memory_equal(c->invalid, "add: ", 5);
    assert_shape(c->problem.out[0], "[0]");
    c = only_case("{op: softmax, inputs: {x: {shape: [2]}}, outputs: {y: {dtype: c64}},"
                  "expect: {error: true}}");
    assert_non_null(strstr(c->invalid, "y cannot be c64"));
    assert_shape(c->problem.out[0], "[0]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(literals_are_rounded_or_exact),
        cmocka_unit_test(a_long_list_is_converted_for_each_type_and_each_reference),
        cmocka_unit_test(set_counts_row_major_and_from_the_end),
        cmocka_unit_test(a_buffer_belongs_to_its_first_user),
        cmocka_unit_test(steps_come_before_the_seeded_output),
        cmocka_unit_test(going_backward_y_describes_dy),
        cmocka_unit_test(only_the_first_gradient_takes_the_place_of_dy),
        cmocka_unit_test(csr_entries_are_sorted_by_row_with_their_values),
        cmocka_unit_test(an_invalid_case_has_empty_outputs),
    };
    return cmocka_run_group_tests(tests, NULL, forget_plan);
}
