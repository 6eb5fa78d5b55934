// Checksums against the full reference: they must prove what it gives, and nothing else.
#include "harness.h"

#include "operator/checksum.h"
#include "tensor/poison.h"

static Tensor *add_whole(Bench *bench, Dtype dtype, Shape shape) {
    Tensor *tensor = add_input(bench, dtype, shape);
    fill_tensor(&(Fill){FILL_INTEGERS, .integers = {-1, 1}}, bench->draws++, tensor);
    tensor->is_random = false;
    return tensor;
}

static bool is_proved(Bench *bench) {
    const Tensor *y = bench->out[0];
    return checksums_prove(&bench->problem, &bench->precision, bench->draws++, &y, 1);
}

// Stores the reference's results in the output. Gives whether it allows no error in any.
static bool compute(Bench *bench) {
    Tensor *y = go_forward(bench);
    const Estimate *estimates = run(bench);
    bool is_exact = true;
    for (int64_t i = 0; i < tensor_count(y); i++) {
        tensor_set(y, i, estimates[i].value);
        is_exact &= estimates[i].below < 1e-30 && estimates[i].above < 1e-30;
    }
    return is_exact;
}

static bool survives_errors(Bench *bench, int64_t here, double error, int64_t there, double other) {
    Tensor *y = bench->out[0];
    double first = tensor_get(y, here), second = tensor_get(y, there);
    tensor_set(y, there, second + other);
    tensor_set(y, here, first + error);
    bool survives = is_proved(bench);
    tensor_set(y, here, first);
    tensor_set(y, there, second);
    return survives;
}

// Errors at the ends, in tails and anywhere; alone, and in pairs that a plain sum would miss.
static void plant_faults(Bench *bench) {
    const Tensor *y = bench->out[0];
    int64_t count = tensor_count(y), row = y->shape.sizes[y->shape.rank - 1];
    const int64_t places[] = {0, count - 1, row - 1, count - row, draw(bench, 0, (int)count - 1)};
    for (size_t i = 0; i < LENGTH(places); i++) {
        int64_t here = places[i],
                step = shape_product(&y->shape, draw(bench, 1, y->shape.rank), y->shape.rank);
        int64_t there = (here + (step < count ? step : 1)) % count;
        double gap = tensor_get(y, there) - tensor_get(y, here);
        assert_false(survives_errors(bench, here, 1, there, 0));
        assert_false(survives_errors(bench, here, -1, there, 1));
        assert_int_equal(survives_errors(bench, here, gap, there, -gap), gap == 0);
    }
}

static void check(Bench *bench) {
    assert_true(compute(bench));
    assert_true(is_proved(bench));
    plant_faults(bench);
    bench_end(bench);
}

static void start_matmul(Bench *bench, Dtype dtype, Shape a, Shape b) {
    bench_start(bench, operator_find("matmul"), 0);
    add_whole(bench, dtype, a);
    add_whole(bench, dtype, b);
}

TEST(matmul_is_proved_with_any_batch_and_type) {
    Bench bench;
    start_matmul(&bench, OPSPEC_F32, SHAPE(63, 1031), SHAPE(1031, 17));
    check(&bench);
    start_matmul(&bench, OPSPEC_F64, SHAPE(33, 31), SHAPE(31, 1029));
    check(&bench);
    start_matmul(&bench, OPSPEC_BF16, SHAPE(3, 1, 37, 257), SHAPE(2, 257, 19));
    check(&bench);
    start_matmul(&bench, OPSPEC_F16, SHAPE(3, 41, 257), SHAPE(257, 35));
    check(&bench);
}

TEST(gemm_is_proved_in_every_form) {
    const Shape addends[] = {SHAPE(67, 61), SHAPE(61), SHAPE(67, 1), {0}};
    for (int form = 0; form < 5; form++) {
        Bench bench;
        bench_start(&bench, operator_find("gemm"), (uint64_t)form);
        set_int(&bench, "transA", form & 1);
        set_int(&bench, "transB", form >> 1 & 1);
        add_whole(&bench, OPSPEC_F32, form & 1 ? SHAPE(259, 67) : SHAPE(67, 259));
        add_whole(&bench, OPSPEC_F32, form & 2 ? SHAPE(61, 259) : SHAPE(259, 61));
        if (form < 4)
            add_whole(&bench, OPSPEC_F32, addends[form]);
        bench.problem.in_count = 3;
        check(&bench);
    }
}

TEST(convolutions_are_proved_with_any_window) {
    for (int number = 0; number < 24; number++) {
        bool is_transposed = number & 1;
        Bench bench;
        bench_start(&bench, operator_find(is_transposed ? "conv_transpose" : "conv"),
                    (uint64_t)number);
        int rank = number % 3 + 1;
        int64_t groups = draw(&bench, 1, 2), filters = draw(&bench, 16, 19);
        Shape x = {rank + 2, {draw(&bench, 1, 3)}}, w = {rank + 2};
        Shape strides = {rank}, dilations = {rank}, pads = {2 * rank};
        int64_t products = x.sizes[0] * groups * filters; // at least, for each channel
        for (int i = 0; i < rank; i++) {
            x.sizes[2 + i] = draw(&bench, 7, 9) * (rank == 1 ? 9 : 1);
            w.sizes[2 + i] = draw(&bench, 1, 3);
            strides.sizes[i] = draw(&bench, 1, 2);
            dilations.sizes[i] = draw(&bench, 1, 2);
            pads.sizes[i] = draw(&bench, 0, 3);
            pads.sizes[rank + i] = draw(&bench, 0, 3);
            products *=
                w.sizes[2 + i] *
                (is_transposed ? x.sizes[2 + i] : (x.sizes[2 + i] - 5) / strides.sizes[i] + 1);
        }
        int64_t channels = (1 << 20) / products + 1;
        x.sizes[1] = groups * channels;
        w.sizes[0] = groups * (is_transposed ? channels : filters);
        w.sizes[1] = is_transposed ? filters : channels;
        set_int(&bench, "group", groups);
        set_ints(&bench, "strides", strides);
        set_ints(&bench, "dilations", dilations);
        set_ints(&bench, "pads", pads);
        add_whole(&bench, OPSPEC_F32, x);
        add_whole(&bench, OPSPEC_F32, w);
        if (number & 2)
            add_whole(&bench, OPSPEC_F32, SHAPE(groups * filters));
        bench.problem.in_count = 3;
        check(&bench);
    }
}

static Tensor *start_plainly(Bench *bench, Dtype dtype) {
    start_matmul(bench, dtype, SHAPE(65, 256), SHAPE(256, 65));
    assert_true(compute(bench) && is_proved(bench));
    return bench->out[0];
}

TEST(only_small_whole_results_are_proved) {
    Bench bench;
    const Tensor *y = start_plainly(&bench, OPSPEC_F64);
    const double errors[] = {0.25, -0x1p-30, NAN, INFINITY, -INFINITY, 0x1p23, 0x1p32, 0x1p64};
    int64_t last = tensor_count(y) - 1;
    for (size_t i = 0; i < LENGTH(errors); i++) {
        assert_false(survives_errors(&bench, 0, errors[i], last, 0));
        assert_false(survives_errors(&bench, last, errors[i], 0, 0));
    }
    memcpy((double *)y->data + last, poison_element(POISON_OUTPUT, y->dtype).bytes, sizeof(double));
    assert_false(is_proved(&bench));
    bench_end(&bench);
}

TEST(the_sign_of_a_zero_does_not_count) {
    Bench bench;
    Tensor *y = start_plainly(&bench, OPSPEC_F32);
    int zeros = 0;
    for (int64_t i = 0; i < tensor_count(y); i++) {
        if (tensor_get(y, i) == 0) {
            tensor_set(y, i, -0.0);
            zeros++;
        }
    }
    assert_true(zeros > 0 && is_proved(&bench));
    bench_end(&bench);
}

TEST(one_output_with_swapped_rows_spoils_the_proof_of_several) {
    Bench bench;
    const Tensor *y = start_plainly(&bench, OPSPEC_F32);
    Tensor wrong = *y;
    float *values = wrong.data = arena_copy(&bench.arena, y->data, tensor_bytes(y));
    const Tensor *outputs[] = {y, &wrong, y};
    assert_true(checksums_prove(&bench.problem, &bench.precision, 1, outputs, 3));
    memcpy(values, (float *)y->data + 65, 65 * sizeof *values);
    memcpy(values + 65, y->data, 65 * sizeof *values);
    assert_false(checksums_prove(&bench.problem, &bench.precision, 1, outputs, 3));
    bench_end(&bench);
}

TEST(nothing_is_proved_where_the_reference_has_more_to_do) {
    for (int doubt = 0; doubt < 5; doubt++) {
        Bench bench;
        start_plainly(&bench, OPSPEC_F32);
        bench.write_add[0] = doubt == 0;
        if (doubt == 1)
            add_step(&bench, operator_find("relu"), NULL, NULL);
        bench.precision.operands = doubt == 2 ? 0x1p-11 : 0;
        bench.precision.accumulate = doubt == 3 ? 0x1p-8 : 0;
        if (doubt == 4) // its whole part is as before
            tensor_set(bench.in[0], 300, tensor_get(bench.in[0], 300) * 1.5 + 0.25);
        assert_false(is_proved(&bench));
        bench_end(&bench);
    }
}

// The results are small, but the terms that cancel in the last column need not be.
TEST(nothing_is_proved_where_the_reference_allows_rounding) {
    for (int variant = 0; variant < 4; variant++) {
        bool is_turned = variant & 1, is_heavy = variant & 2;
        Bench bench;
        bench_start(&bench, operator_find("gemm"), 0);
        set_int(&bench, "transB", is_turned);
        holding(add_whole(&bench, OPSPEC_F32, SHAPE(65, 256)), REALS(1024));
        Tensor *b = add_whole(&bench, OPSPEC_F32, is_turned ? SHAPE(65, 256) : SHAPE(256, 65));
        bench.problem.in_count = 3;
        for (int64_t k = 0; k < (is_heavy ? 256 : 64); k++)
            tensor_set(b, is_turned ? 64 * 256 + k : k * 65 + 64, k % 2 ? 64 : -64);
        assert_int_equal(compute(&bench), !is_heavy);
        assert_int_equal(is_proved(&bench), !is_heavy);
        bench_end(&bench);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matmul_is_proved_with_any_batch_and_type),
        cmocka_unit_test(gemm_is_proved_in_every_form),
        cmocka_unit_test(convolutions_are_proved_with_any_window),
        cmocka_unit_test(only_small_whole_results_are_proved),
        cmocka_unit_test(the_sign_of_a_zero_does_not_count),
        cmocka_unit_test(one_output_with_swapped_rows_spoils_the_proof_of_several),
        cmocka_unit_test(nothing_is_proved_where_the_reference_has_more_to_do),
        cmocka_unit_test(nothing_is_proved_where_the_reference_allows_rounding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
