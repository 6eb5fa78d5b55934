// What the drivers offer to operators, tried on small operators of the tests' own.
#include "operator/infer.h"
#include "operator/map.h"
#include "operator/move.h"
#include "operator/terms.h"
#include "tests/unit/operator/harness.h"

static const PortDecl y_port[] = {{"y"}, {0}};

static void assert_values(const Estimate *y, size_t count, const double *expected) {
    for (size_t i = 0; i < count; i++)
        if (y[i].value != expected[i])
            fail_msg("element %zu is %.17g, not %.17g", i, y[i].value, expected[i]);
}

static void assert_integers(const Bench *bench, Shape expected) {
    assert_non_null(bench->results[0].last.integers);
    assert_memory_equal(bench->results[0].integers, expected.sizes,
                        (size_t)expected.rank * sizeof(int64_t));
}

static void store_integers(Tensor *tensor, Shape values) {
    dtype_store_integers(tensor->dtype, tensor->data, 0, values.rank, values.sizes);
}

static bool infer_like_x(Inference *call) {
    return infer_output(call, &call->in[0]->shape);
}

// y[n, i] = b + the sum of x[n, i + k] * w[k], wrapping round: a convolution in miniature.
static void list_filter(Terms *terms, Reference *reference, int64_t group) {
    (void)group;
    int64_t length = reference->in[0]->shape.sizes[1];
    for (int64_t i = 0; i < length; i++) {
        terms_add(terms, i, 1, 2, 0);
        for (int64_t k = 0; k < tensor_count(reference->in[1]); k++)
            terms_add_product(terms, i, (i + k) % length, k);
    }
}

static void filter_reference(Reference *reference) {
    terms_run(reference, &(TermsRule){list_filter, reference->in[0]->shape.sizes[0],
                                      .is_shared = {false, true, true},
                                      .integer_type = reference_integer_type(reference)});
}

static void start_filter(Bench *bench, Dtype dtype) {
    static const Operator filter = {"filter", .outputs = y_port, .infer = infer_like_x,
                                    .forward = filter_reference, .backward = filter_reference};
    bench_start(bench, &filter, 0);
    holding(add_input(bench, dtype, SHAPE(2, 3)), REALS(1, 2, 3, 40, 50, 60));
    holding(add_input(bench, dtype, SHAPE(2)), REALS(2, 1));
    holding(add_input(bench, dtype, SHAPE(1)), REALS(10));
}

TEST(terms_sum_by_group_and_share_inputs) {
    Bench bench;
    start_filter(&bench, OPSPEC_F64);
    go_forward(&bench);
    assert_values(run(&bench), REALS(14, 17, 17, 140, 170, 170));
    check_gradients(&bench);
    bench_end(&bench);

    start_filter(&bench, OPSPEC_I8);
    go_forward(&bench);
    run(&bench);
    assert_integers(&bench, SHAPE(14, 17, 17, -116, -86, -86));
    bench_end(&bench);
}

static void list_picks(Move *move, const Reference *reference, Part elements, const void *context) {
    (void)reference, (void)elements, (void)context;
    move_gather(move, (Span){.count = 4}, (int64_t[]){4, FILLER, 1, 4});
    move_copy(move, (Span){.to = 4, .count = 2}, 1);
}

static void picks_reference(Reference *reference) {
    move_run(reference, &(MoveRule){list_picks, .filler = 9});
}

TEST(a_move_may_repeat_drop_and_fill) {
    static const Operator picks = {"picks", .outputs = y_port, .infer = infer_like_x,
                                   .forward = picks_reference, .backward = picks_reference};
    Bench bench;
    bench_start(&bench, &picks, 0);
    holding(add_input(&bench, OPSPEC_C128, SHAPE(6)), REALS(0, 0, 1, -1, 2, -2, 3, -3, 4, -4));
    go_forward(&bench);
    assert_values(run(&bench), REALS(4, -4, 9, 0, 1, -1, 4, -4, 1, -1, 2, -2));
    check_gradients(&bench);
    bench_end(&bench);
}

TEST(integers_wrap_in_their_own_type_and_saturate_into_another) {
    Bench bench;
    bench_start(&bench, operator_find("add"), 0);
    store_integers(add_input(&bench, OPSPEC_I64, SHAPE(3)),
                   SHAPE(INT64_MAX, (1LL << 60) + 1, -300));
    holding(add_input(&bench, OPSPEC_I64, SHAPE(1)), REALS(1));
    Tensor *y = go_forward(&bench);
    run(&bench);
    assert_integers(&bench, SHAPE(INT64_MIN, (1LL << 60) + 2, -299));
    y->dtype = OPSPEC_I8;
    run(&bench);
    assert_integers(&bench, SHAPE(-128, 127, -128));
    bench_end(&bench);

    bench_start(&bench, operator_find("relu"), 0);
    store_integers(add_input(&bench, OPSPEC_U64, SHAPE(2)), SHAPE(-1, 5));
    y = go_forward(&bench);
    assert_values(run(&bench), REALS(0x1p64, 5));
    y->dtype = OPSPEC_I64;
    run(&bench);
    assert_integers(&bench, SHAPE(INT64_MAX, 5));
    bench_end(&bench);
}

TEST(steps_on_integers_wrap_only_within_one_type) {
    Bench bench;
    bench_start(&bench, operator_find("concat"), 0);
    holding(add_input(&bench, OPSPEC_I8, SHAPE(2)), REALS(100, -100));
    set_int(&bench, "axis", 0);
    go_forward(&bench);
    add_step(&bench, operator_find("add"), NULL, bench.in[0]);
    assert_values(run(&bench), REALS(-56, 56));
    bench.out[0] = random_tensor(&bench, OPSPEC_I32, SHAPE(2));
    assert_values(run(&bench), REALS(200, -200));
    bench.out[0] = holding(random_tensor(&bench, OPSPEC_U64, SHAPE(2)), REALS(1));
    bench.write_add[0] = true;
    assert_values(run(&bench), REALS(201, -199)); // for the judge to saturate
    bench_end(&bench);
}

TEST(steps_run_in_order_on_unrounded_values) {
    Bench bench;
    bench_start(&bench, operator_find("identity"), 0);
    holding(add_input(&bench, OPSPEC_F32, SHAPE(2, 2)), REALS(0.25, -9, 1.25, 2.25));
    Tensor *y = go_forward(&bench);
    y->dtype = OPSPEC_I32;
    holding(y, REALS(1, 2, 3, 4));
    Attr scale = attr_of_reals(&bench.arena, "scale", &(double){0.5}, 1, false);
    add_step(&bench, NULL, &scale, NULL);
    add_step(&bench, operator_find("add"), NULL,
             holding(random_tensor(&bench, OPSPEC_F32, SHAPE(2, 1)), REALS(1, -3)));
    add_step(&bench, operator_find("relu"), NULL, NULL);
    const Estimate *result = run(&bench);
    assert_values(result, REALS(1.75, 0, 0, 1.25));
    assert_true(result[0].above > 0 && result[0].above < 1e-6);
    assert_true(result[1].below == 0 && result[1].above == 0); // relu has swallowed the error
    bench.write_add[0] = true;
    assert_values(run(&bench), REALS(2.75, 2, 3, 5.25));
    bench_end(&bench);
}

// abs(x - 1), whose lowest point is not at an end of an interval around 1, nor at 0.
static inline MapPoint notch_at(const MapSetting *setting, double x, double b, int64_t n,
                                int64_t m) {
    (void)setting, (void)b, (void)n, (void)m;
    return (MapPoint){fabs(x - 1), .slope = {exactly(x < 1 ? -1 : 1)}};
}
MAP_RULE(notch, MAP_EXACT)

TEST(a_step_that_turns_keeps_its_extreme_in_the_interval) {
    Bench bench;
    bench_start(&bench, operator_find("add"), 0);
    holding(add_input(&bench, OPSPEC_F32, SHAPE(1)), REALS(1));
    holding(add_input(&bench, OPSPEC_F32, SHAPE(1)), REALS(0x1p-26));
    go_forward(&bench);
    add_step(&bench, &(Operator){"notch", .map = &notch_rule}, NULL, NULL);
    const Estimate *y = run(&bench);
    assert_true(admits(y[0], 0));
    assert_false(admits(y[0], 1e-6));
    bench_end(&bench);
}

TEST(long_references_stop_at_the_deadline) {
    const char *names[] = {"relu", "sum", "concat", "softmax", "resize", "matmul", "arg_max"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        Bench bench;
        bench_start(&bench, operator_find(names[i]), 0);
        add_input(&bench, OPSPEC_F32, SHAPE(800, 800));
        if (bench.problem.op->inputs[1].name)
            add_input(&bench, OPSPEC_F32, SHAPE(800, 800));
        set_int(&bench, "axis", 1);
        set_text(&bench, "mode", "linear");
        set_ints(&bench, "sizes", SHAPE(700, 900));
        const Tensor *y = go_forward(&bench);
        assert_false(run_until(&bench, 0));
        assert_int_equal(bench.results[0].times[tensor_count(y) - 1], 0);
        bench_end(&bench);
    }
}

// The rule sees no data, so the shapes can be of any size.
static void assert_refused(Bench *bench, Shape a, Shape b, const char *message) {
    add_input(bench, OPSPEC_F32, SHAPE(0))->shape = a;
    bench->in[0]->name = "a";
    if (b.rank > 0) {
        add_input(bench, OPSPEC_F32, SHAPE(0))->shape = b;
        bench->in[1]->name = "b";
    }
    const char *why = infer_forward(bench);
    assert_string_equal(why ? why : "accepted", message);
    bench_end(bench);
}

TEST(shape_rules_say_what_is_wrong) {
    const int64_t huge = 1LL << 48;
    Bench bench;
    bench_start(&bench, operator_find("concat"), 0);
    set_int(&bench, "axis", 2);
    assert_refused(&bench, SHAPE(2, 3), SHAPE(2, 3), "axis 2 is out of range for 2 axes");
    bench_start(&bench, operator_find("concat"), 0);
    set_int(&bench, "axis", 0);
    assert_refused(&bench, SHAPE(2, 3), SHAPE(2),
                   "the shapes [2, 3] of a and [2] of b may differ only along axis 0");
    bench_start(&bench, operator_find("add"), 0);
    assert_refused(&bench, SHAPE(2, 3), SHAPE(2),
                   "the shape [2] of b does not broadcast with [2, 3]");
    bench_start(&bench, operator_find("matmul"), 0);
    assert_refused(&bench, SHAPE(2, 3), SHAPE(4, 5), "a has 3 columns, but b has 4 rows");
    bench_start(&bench, operator_find("matmul"), 0);
    assert_refused(&bench, SHAPE(huge, 1), SHAPE(1, huge),
                   "the output's shape [281474976710656, 281474976710656] is over 2^48 elements");
    bench_start(&bench, operator_find("resize"), 0);
    set_reals(&bench, "scales", REALS(1e300));
    assert_refused(&bench, SHAPE(huge), (Shape){0}, "the output would be over 2^48 elements");
    bench_start(&bench, operator_find("resize"), 0);
    set_ints(&bench, "sizes", SHAPE(4, 4));
    set_ints(&bench, "axes", SHAPE(1, -1));
    assert_refused(&bench, SHAPE(2, 3), (Shape){0}, "axes names axis 1 twice");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terms_sum_by_group_and_share_inputs),
        cmocka_unit_test(a_move_may_repeat_drop_and_fill),
        cmocka_unit_test(integers_wrap_in_their_own_type_and_saturate_into_another),
        cmocka_unit_test(steps_on_integers_wrap_only_within_one_type),
        cmocka_unit_test(steps_run_in_order_on_unrounded_values),
        cmocka_unit_test(a_step_that_turns_keeps_its_extreme_in_the_interval),
        cmocka_unit_test(long_references_stop_at_the_deadline),
        cmocka_unit_test(shape_rules_say_what_is_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
