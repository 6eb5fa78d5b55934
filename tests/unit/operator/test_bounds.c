// The intervals must hold what correct arithmetic gives, and little else.
#include "tests/unit/operator/harness.h"

static float dot_in_order(const float *a, const float *b, int64_t count, float sum) {
    for (int64_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static float dot_in_lanes_fused(const float *a, const float *b, int64_t count) {
    float lanes[4] = {0};
    for (int64_t i = 0; i < count; i++)
        lanes[i % 4] = fmaf(a[i], b[i], lanes[i % 4]);
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
}

static float dot_in_f16(const float *a, const float *b, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum = dtype_round(OPSPEC_F16, sum + (double)a[i] * b[i]);
    return (float)sum;
}

enum { ROWS = 50 };

static void start_dots(Bench *bench, int64_t depth) {
    bench_start(bench, operator_find("matmul"), (uint64_t)depth);
    add_input(bench, OPSPEC_F32, SHAPE(ROWS, depth));
    add_input(bench, OPSPEC_F32, SHAPE(depth));
    go_forward(bench);
}

TEST(sums_admit_any_order_but_no_dropped_term) {
    for (int64_t depth = 1; depth <= 4096; depth *= 4) {
        Bench bench;
        start_dots(&bench, depth);
        const Estimate *y = run(&bench);
        const float *a = bench.in[0]->data, *b = bench.in[1]->data;
        int caught = 0;
        for (int row = 0; row < ROWS; row++, a += depth) {
            assert_true(admits(y[row], dot_in_order(a, b, depth, 0)));
            assert_true(admits(y[row], dot_in_lanes_fused(a, b, depth)));
            caught += !admits(y[row], dot_in_order(a, b, depth - 1, 0));
        }
        assert_true(caught > 0);
        bench_end(&bench);
    }
}

TEST(constant_terms_get_the_worst_case_bound) {
    const int64_t depth = 65536;
    Bench bench;
    start_dots(&bench, depth);
    holding(bench.in[0], REALS(0.1));
    holding(bench.in[1], REALS(1));
    float sum = dot_in_order(bench.in[0]->data, bench.in[1]->data, depth, 0);
    assert_true(admits(run(&bench)[0], sum));
    bench.in[0]->is_random = bench.in[1]->is_random = true;
    assert_false(admits(run(&bench)[0], sum));
    bench_end(&bench);
}

TEST(a_narrow_accumulator_passes_only_if_declared) {
    const int64_t depth = 256;
    Bench bench;
    start_dots(&bench, depth);
    const Estimate *strict = run(&bench);
    bench.precision.accumulate = dtype_roundoff(OPSPEC_F16);
    const Estimate *declared = run(&bench);
    int caught = 0;
    for (int row = 0; row < ROWS; row++) {
        float sum = dot_in_f16((float *)bench.in[0]->data + row * depth, bench.in[1]->data, depth);
        assert_true(admits(declared[row], sum));
        caught += !admits(strict[row], sum);
    }
    assert_true(caught > ROWS / 2);
    bench_end(&bench);
}

TEST(a_sum_may_start_from_the_old_contents) {
    const int64_t depth = 1024;
    Bench bench;
    start_dots(&bench, depth);
    holding(bench.out[0], REALS(1e6));
    bench.write_add[0] = true;
    const Estimate *y = run(&bench);
    for (int row = 0; row < ROWS; row++) {
        const float *a = (float *)bench.in[0]->data + row * depth;
        assert_true(admits(y[row], dot_in_order(a, bench.in[1]->data, depth, 1e6F)));
    }
    bench_end(&bench);
}

TEST(only_overflow_that_depends_on_the_order_is_unknown) {
    Bench bench;
    bench_start(&bench, operator_find("sum"), 0);
    holding(add_input(&bench, OPSPEC_F32, SHAPE(4)), REALS(3e38, 3e38, NAN, INFINITY));
    holding(add_input(&bench, OPSPEC_F32, SHAPE(4)), REALS(3e38, 3e38, 1, 1));
    holding(add_input(&bench, OPSPEC_F32, SHAPE(4)), REALS(-3e38, 0, 1, -1));
    go_forward(&bench);
    const Estimate *y = run(&bench);
    assert_true(admits(y[0], INFINITY) && admits(y[0], 3e38F));
    assert_true(admits(y[1], INFINITY) && !admits(y[1], 3e38F));
    assert_true(admits(y[2], NAN) && !admits(y[2], 2));
    assert_true(admits(y[3], INFINITY) && !admits(y[3], NAN));
    bench_end(&bench);
}

TEST(a_huge_product_hides_no_overflow_of_the_other_sign) {
    Bench bench;
    start_dots(&bench, 2);
    holding(bench.in[0], REALS(3e38, -10));
    holding(bench.in[1], REALS(3e38));
    assert_true(admits(run(&bench)[0], dot_in_order(bench.in[0]->data, bench.in[1]->data, 2, 0)));
    bench_end(&bench);
}

TEST(relu_takes_any_subgradient_at_zero_alone) {
    Bench bench;
    bench_start(&bench, operator_find("relu"), 0);
    holding(add_input(&bench, OPSPEC_F32, SHAPE(3)), REALS(0, -1, 1));
    holding(go_backward(&bench), REALS(-2));
    const Estimate *dx = run(&bench);
    assert_true(admits(dx[0], 0) && admits(dx[0], -2) && !admits(dx[0], 0.5));
    assert_true(admits(dx[1], 0) && !admits(dx[1], -1e-20));
    assert_true(admits(dx[2], -2) && !admits(dx[2], nextafterf(-2, 0)));
    bench_end(&bench);
}

TEST(nearest_has_no_slack_exactly_on_a_tie) {
    Bench bench;
    bench_start(&bench, operator_find("resize"), 0);
    add_input(&bench, OPSPEC_F32, SHAPE(14));
    set_ints(&bench, "sizes", SHAPE(57));
    set_text(&bench, "nearest_mode", "round_prefer_ceil");
    holding(go_backward(&bench), REALS(1));
    const Estimate *dx = run(&bench);
    assert_true(admits(dx[6], 4) && !admits(dx[6], 4.001));
    assert_true(admits(dx[7], 5) && !admits(dx[7], 4.999));
    bench_end(&bench);
}

TEST(nearest_takes_either_side_near_a_tie) {
    Bench bench;
    bench_start(&bench, operator_find("resize"), 0);
    holding(add_input(&bench, OPSPEC_F32, SHAPE(4)), REALS(10, 20, 30, 40));
    set_reals(&bench, "scales", REALS(1.5000001)); // puts output 1 just short of 0.5
    go_forward(&bench);
    const Estimate *y = run(&bench);
    assert_true(admits(y[1], 10) && admits(y[1], 20) && !admits(y[1], 9) && !admits(y[1], 21));
    assert_true(admits(y[2], 20) && !admits(y[2], 20.001));
    holding(bench.in[0], REALS(1, -1e-30));
    assert_true(admits(run(&bench)[1], -1e-30F));
    bench_end(&bench);
}

TEST(nan_must_spread_by_weight_and_may_by_a_zero_weight) {
    Bench bench;
    bench_start(&bench, operator_find("resize"), 0);
    holding(add_input(&bench, OPSPEC_F32, SHAPE(4)), REALS(1, NAN, 3, 4));
    set_ints(&bench, "sizes", SHAPE(7));
    set_text(&bench, "mode", "linear");
    set_text(&bench, "coordinate_transformation_mode", "align_corners");
    go_forward(&bench);
    const Estimate *y = run(&bench);
    assert_true(admits(y[0], 1) && admits(y[0], NAN));
    assert_true(admits(y[1], NAN) && !admits(y[1], 0.5));
    assert_true(admits(y[5], 3.5) && !admits(y[5], NAN));
    bench_end(&bench);
}

TEST(dtheta_takes_either_slope_on_a_cell_border) {
    Bench bench;
    bench_start(&bench, operator_find("spatial_transformer"), 0);
    holding(add_input(&bench, OPSPEC_F32, SHAPE(1, 1, 1, 3)), REALS(0, 1, 4));
    holding(add_input(&bench, OPSPEC_F32, SHAPE(1, 2, 3)), REALS(0));
    set_ints(&bench, "size", SHAPE(1, 1));
    holding(go_backward(&bench), REALS(1));
    run(&bench);
    Estimate shift = bench.results[1].estimates[2];
    assert_true(admits(shift, 1) && admits(shift, 3) && !admits(shift, 0.99) &&
                !admits(shift, 3.01));
    bench_end(&bench);
}

TEST(arg_max_takes_only_the_first_of_equals_or_the_last_if_asked) {
    Bench bench;
    bench_start(&bench, operator_find("arg_max"), 0);
    holding(add_input(&bench, OPSPEC_F32, SHAPE(4)), REALS(1, 7, 7, 2));
    go_forward(&bench);
    assert_true(run(&bench)[0].value == 1);
    const Tile *tile = &bench.results[0].last;
    assert_null(tile->accepts);
    set_int(&bench, "select_last_index", 1);
    assert_true(run(&bench)[0].value == 2);
    assert_null(tile->accepts);
    bench_end(&bench);
}

TEST(exposed_allclose_gives_both_answers) {
    const Dtype dtypes[] = {OPSPEC_F64, OPSPEC_F32, OPSPEC_BF16, OPSPEC_U8};
    for (size_t i = 0; i < 2 * LENGTH(dtypes); i++) {
        int close = 0;
        for (uint64_t seed = 0; seed < 40; seed++) {
            Bench bench;
            bench_start(&bench, operator_find("allclose"), seed);
            add_input(&bench, dtypes[i / 2], SHAPE(3, 700));
            add_input(&bench, dtypes[i / 2], i % 2 ? SHAPE(700) : SHAPE(3, 700));
            for (int slot = 0; slot < 2; slot++)
                bench.problem.op->expose(&bench.problem, slot, bench.seed);
            go_forward(&bench);
            close += (int)run(&bench)[0].value;
            bench_end(&bench);
        }
        assert_in_range(close, 10, 30);
    }
}

TEST(exposed_softmax_has_far_rows_and_a_heavy_last_element) {
    Bench bench;
    bench_start(&bench, operator_find("softmax"), 0);
    const Tensor *x = add_input(&bench, OPSPEC_F32, SHAPE(1000, 2));
    set_int(&bench, "axis", 0);
    go_forward(&bench);
    bench.problem.op->expose(&bench.problem, 0, bench.seed);
    double first = tensor_get(x, 0), second = tensor_get(x, 1);
    assert_true(fmax(first, second) > 104 && fmin(first, second) < -104);
    assert_true(run(&bench)[1998].value > 0.1);
    bench_end(&bench);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_admit_any_order_but_no_dropped_term),
        cmocka_unit_test(constant_terms_get_the_worst_case_bound),
        cmocka_unit_test(a_narrow_accumulator_passes_only_if_declared),
        cmocka_unit_test(a_sum_may_start_from_the_old_contents),
        cmocka_unit_test(only_overflow_that_depends_on_the_order_is_unknown),
        cmocka_unit_test(a_huge_product_hides_no_overflow_of_the_other_sign),
        cmocka_unit_test(relu_takes_any_subgradient_at_zero_alone),
        cmocka_unit_test(nearest_has_no_slack_exactly_on_a_tie),
        cmocka_unit_test(nearest_takes_either_side_near_a_tie),
        cmocka_unit_test(nan_must_spread_by_weight_and_may_by_a_zero_weight),
        cmocka_unit_test(dtheta_takes_either_slope_on_a_cell_border),
        cmocka_unit_test(arg_max_takes_only_the_first_of_equals_or_the_last_if_asked),
        cmocka_unit_test(exposed_allclose_gives_both_answers),
        cmocka_unit_test(exposed_softmax_has_far_rows_and_a_heavy_last_element),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
