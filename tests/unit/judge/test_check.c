#include "../unit.h"

#include <math.h>

#include "judge/check.h"
#include "tensor/poison.h"

static const Tolerance automatic = {TOLERANCE_AUTO}, exact = {TOLERANCE_EXACT};

// One element `actual`, stored as `dtype`, against a reference `value` with `bound`.
static Check one(Dtype dtype, Tolerance tolerance, double actual, double value, double bound) {
    static Element element;
    static Tensor tensor;
    tensor = (Tensor){"y", dtype, {0}, &element};
    tensor_set(&tensor, 0, actual);
    Check check = {.actual = &tensor, .tolerance = tolerance};
    check_tile(&check, &(Tile){.count = 1, .value = &value, .below = &bound, .above = &bound});
    return check;
}

static bool passes(Dtype dtype, Tolerance tolerance, double actual, double value, double bound) {
    Check check = one(dtype, tolerance, actual, value, bound);
    return check_passed(&check);
}

TEST(auto_is_the_interval_with_rounded_ends) {
    static const Dtype dtypes[] = {OPSPEC_F32,    OPSPEC_F16, OPSPEC_BF16,
                                   OPSPEC_F8E5M2, OPSPEC_I8,  OPSPEC_U8};
    uint64_t draw = 0;
    int passed = 0;
    for (int round = 0; round < 50000; round++) {
        Dtype dtype = dtypes[round % LENGTH(dtypes)];
        double value = ldexp(fill_random_unit(1, draw++) - 0.5, round % 47 - 28);
        double step = dtype_spacing(dtype, value);
        double bound = step * (double)(fill_random_bits(1, draw++) % 8) / 4;
        double actual = dtype_round(dtype, value + step * 6 * (fill_random_unit(1, draw++) - 0.5));
        bool is_inside = dtype_round(dtype, value - bound) <= actual &&
                         actual <= dtype_round(dtype, value + bound);
        assert_int_equal(passes(dtype, automatic, actual, value, bound), is_inside);
        passed += is_inside;

        // After an element that only just passed, the screen lets the most through unexamined.
        Check check = one(dtype, automatic, actual, value, bound);
        check = check_afresh(&check);
        check.worst.multiple = 1;
        check_tile(&check, &(Tile){.count = 1, .value = &value, .below = &bound, .above = &bound});
        assert_int_equal(check_passed(&check), is_inside);
    }
    assert_in_range(passed, 10000, 40000);
}

TEST(the_step_below_a_power_of_two_is_the_shorter_one_from_across_zero) {
    double value = -1, bound = 1.997;
    Check check = one(OPSPEC_BF16, automatic, 1, value, bound);
    check = check_afresh(&check);
    check.worst.multiple = 1;
    check_tile(&check, &(Tile){.count = 1, .value = &value, .below = &bound, .above = &bound});
    assert_false(check_passed(&check));
}

TEST(both_integers_pass_only_near_a_half) {
    assert_true(passes(OPSPEC_I8, automatic, 2, 2.5000001, 1e-6));
    assert_true(passes(OPSPEC_I8, automatic, 3, 2.5000001, 1e-6));
    assert_false(passes(OPSPEC_I8, automatic, 2, 2.51, 1e-6));
    assert_true(passes(OPSPEC_I8, automatic, 127, 500, 1e-6));
}

TEST(worst_is_the_multiple_that_would_just_pass) {
    Check check = one(OPSPEC_I8, automatic, 5, 3, 0.5);
    assert_true(check_multiple(&check) == 3);
    check = one(OPSPEC_F64, (Tolerance){TOLERANCE_CLOSE, .atol = 1, .rtol = 0.5}, 3, 2, 0);
    assert_true(check_multiple(&check) == 0.5);
}

TEST(special_values_match_by_kind_and_sign) {
    const Tolerance all[] = {automatic,
                             exact,
                             {TOLERANCE_CLOSE, 1e300, 1e300},
                             {TOLERANCE_ULP, .limit = 1e300},
                             {TOLERANCE_L2, .limit = 1e300}};
    for (size_t i = 0; i < LENGTH(all); i++) {
        assert_true(passes(OPSPEC_F32, all[i], NAN, NAN, 0));
        assert_true(passes(OPSPEC_F32, all[i], INFINITY, INFINITY, INFINITY));
        assert_true(passes(OPSPEC_F16, all[i], INFINITY, 1e6, 1));
        assert_false(passes(OPSPEC_F32, all[i], NAN, 1, INFINITY));
        assert_false(passes(OPSPEC_F32, all[i], 1, NAN, 0));
        assert_false(passes(OPSPEC_F32, all[i], 3e38, INFINITY, INFINITY));
        assert_false(passes(OPSPEC_F32, all[i], -INFINITY, INFINITY, INFINITY));
        assert_false(passes(OPSPEC_F32, all[i], INFINITY, 1, 1));
    }
    assert_true(passes(OPSPEC_F16, automatic, INFINITY, 65504, 20));
    assert_false(passes(OPSPEC_F16, automatic, INFINITY, 65504, 15));
}

TEST(poison_is_no_nan) {
    Element element = poison_element(POISON_OUTPUT, OPSPEC_F32);
    Check check = {.actual = &(Tensor){"y", OPSPEC_F32, {0}, &element}};
    check_tile(&check, &(Tile){.count = 1, .value = &(double){NAN}});
    assert_false(check_passed(&check));
    assert_int_equal(check.unwritten, 1);
}

TEST(the_sign_of_zero_counts_only_when_asked) {
    for (int signed_zero = 0; signed_zero <= 1; signed_zero++) {
        Check check = {.actual = &(Tensor){"y", OPSPEC_F32, {0}, &(float){0}},
                       .tolerance = exact,
                       .signed_zero = signed_zero};
        check_tile(&check, &(Tile){.count = 1, .value = &(double){-0.0}});
        assert_int_equal(check_passed(&check), !signed_zero);
    }
}

TEST(wide_integers_are_compared_exactly) {
    for (int64_t off = 0; off <= 1; off++) {
        Check check = {.actual = &(Tensor){"y", OPSPEC_I64, {0}, &(int64_t){INT64_MAX - off}}};
        check_tile(
            &check,
            &(Tile){.count = 1, .value = &(double){0x1p63}, .integers = &(int64_t){INT64_MAX}});
        assert_int_equal(check_passed(&check), off == 0);
    }
}

TEST(stated_tolerances_ignore_the_bound) {
    assert_false(passes(OPSPEC_F32, exact, 1.5, 1, 10));
    assert_true(passes(OPSPEC_F32, exact, 0.1, 0.1, 0));
    Tolerance two_ulps = {TOLERANCE_ULP, .limit = 2};
    assert_true(passes(OPSPEC_F16, two_ulps, 1 + 2. / 1024, 1.0001, 0));
    assert_false(passes(OPSPEC_F16, two_ulps, 1 + 3. / 1024, 1.0001, 10));
    assert_false(passes(OPSPEC_F64, (Tolerance){TOLERANCE_CLOSE, .rtol = 0.1}, 11.01, 10, 10));
    assert_true(passes(OPSPEC_F64, (Tolerance){TOLERANCE_L2, .limit = 0.11}, 1.1e300, 1e300, 0));
    assert_false(passes(OPSPEC_F64, (Tolerance){TOLERANCE_L2, .limit = 0.09}, 1.1e300, 1e300, 0));
}

static bool agrees_with_baseline(Dtype dtype, double actual, double baseline, double value,
                                 double bound) {
    Element ours, theirs;
    Tensor left = {"y", dtype, {0}, &ours}, right = {"y", dtype, {0}, &theirs};
    tensor_set(&left, 0, actual);
    tensor_set(&right, 0, baseline);
    Check check = {.actual = &left, .standard = STANDARD_BASELINE, .expected = &right};
    check_tile(&check, &(Tile){.count = 1, .value = &value, .below = &bound, .above = &bound});
    return check_passed(&check);
}

TEST(a_baseline_gets_twice_the_bound_and_a_step_only_at_a_tie) {
    assert_true(agrees_with_baseline(OPSPEC_F64, 1.25, 0.75, 1, 0.25));
    assert_false(agrees_with_baseline(OPSPEC_F64, 1.26, 0.75, 1, 0.25));
    assert_true(agrees_with_baseline(OPSPEC_U8, 3, 2, 2.5, 1e-6));
    assert_false(agrees_with_baseline(OPSPEC_U8, 3, 2, 2.4, 1e-6));
}

TEST(an_interval_that_reaches_past_the_range_does_not_allow_everything) {
    assert_true(agrees_with_baseline(OPSPEC_F16, 65504, 65504, 65519, 2));
    assert_false(agrees_with_baseline(OPSPEC_F16, 0, 65504, 65519, 2));
    assert_false(agrees_with_baseline(OPSPEC_F16, 0, -65504, -65519, 2));
}

static bool is_weak(double first, double second, double bound) {
    double values[] = {first, second}, bounds[] = {bound, bound};
    Check check = {.actual = &(Tensor){"y", OPSPEC_F64, {1, {2}}, values}};
    check_tile(&check, &(Tile){.count = 2, .value = values, .below = bounds, .above = bounds});
    return check_is_weak(&check);
}

TEST(weak_means_that_zeros_or_a_constant_would_pass) {
    assert_false(is_weak(1, 2, 0.1));
    assert_true(is_weak(1, 2, 0.6));
    assert_false(is_weak(1, 1, 0.1));
    assert_true(is_weak(1, 1, 1));
    assert_false(is_weak(0, 0, 1));
    assert_true(is_weak(1, 2, NAN));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(auto_is_the_interval_with_rounded_ends),
        cmocka_unit_test(the_step_below_a_power_of_two_is_the_shorter_one_from_across_zero),
        cmocka_unit_test(both_integers_pass_only_near_a_half),
        cmocka_unit_test(worst_is_the_multiple_that_would_just_pass),
        cmocka_unit_test(special_values_match_by_kind_and_sign),
        cmocka_unit_test(poison_is_no_nan),
        cmocka_unit_test(the_sign_of_zero_counts_only_when_asked),
        cmocka_unit_test(wide_integers_are_compared_exactly),
        cmocka_unit_test(stated_tolerances_ignore_the_bound),
        cmocka_unit_test(a_baseline_gets_twice_the_bound_and_a_step_only_at_a_tie),
        cmocka_unit_test(an_interval_that_reaches_past_the_range_does_not_allow_everything),
        cmocka_unit_test(weak_means_that_zeros_or_a_constant_would_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
