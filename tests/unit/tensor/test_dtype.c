#include "../unit.h"

#include <math.h>

#include "tensor/dtype.h"

// IEEE 754's own definition of a 16-bit format's positive values.
static double by_definition(int bits, int fraction_bits) {
    int exponent = bits >> fraction_bits, fraction = bits & ((1 << fraction_bits) - 1);
    int bias = (1 << (14 - fraction_bits)) - 1;
    if (exponent == 0)
        return ldexp(fraction, 1 - bias - fraction_bits);
    return ldexp(fraction + (1 << fraction_bits), exponent - bias - fraction_bits);
}

static int stored(Dtype dtype, double value) {
    uint16_t bits;
    dtype_store(dtype, &bits, 0, 1, &value);
    return bits;
}

static double loaded(Dtype dtype, int bits) {
    double value;
    dtype_load(dtype, &(uint16_t){(uint16_t)bits}, 0, 1, &value);
    return value;
}

static void check_every_value(Dtype dtype, int fraction_bits) {
    int infinity = 0x7fff >> fraction_bits << fraction_bits;
    for (int bits = 0; bits < infinity; bits++) {
        double value = by_definition(bits, fraction_bits),
               next = by_definition(bits + 1, fraction_bits);
        double tie = (value + next) / 2;
        assert_true(loaded(dtype, bits) == value && loaded(dtype, bits | 0x8000) == -value);
        assert_int_equal(stored(dtype, value), bits);
        assert_int_equal(stored(dtype, -value), bits | 0x8000);
        assert_int_equal(stored(dtype, tie), bits + (bits & 1));
        assert_int_equal(stored(dtype, nextafter(tie, 0)), bits);
        assert_int_equal(stored(dtype, nextafter(tie, INFINITY)), bits + 1);
        assert_true(dtype_spacing(dtype, value) == next - value);
    }
    assert_int_equal(stored(dtype, 1e308), infinity);
    assert_true(loaded(dtype, infinity | 0x8000) == -INFINITY);
    assert_true(isnan(loaded(dtype, infinity + 1)) && isnan(dtype_round(dtype, NAN)));
}

TEST(f16_rounds_once_to_nearest_even) {
    check_every_value(OPSPEC_F16, 10);
}

TEST(bf16_rounds_once_to_nearest_even) {
    check_every_value(OPSPEC_BF16, 7);
}

TEST(integers_round_to_even_and_saturate) {
    const double values[] = {0.5, 1.5, -2.5, 300, -300, NAN, INFINITY};
    int8_t narrow[7];
    dtype_store(OPSPEC_I8, narrow, 0, 7, values);
    assert_memory_equal(narrow, ((int8_t[]){0, 2, -2, 127, -128, 0, 127}), sizeof narrow);
    uint64_t wide[7];
    dtype_store(OPSPEC_U64, wide, 0, 7, values);
    assert_memory_equal(wide, ((uint64_t[]){0, 2, 0, 300, 0, 0, UINT64_MAX}), sizeof wide);
    int64_t ends[2];
    dtype_store(OPSPEC_I64, ends, 0, 2, (double[]){0x1p63, -1e30});
    assert_true(ends[0] == INT64_MAX && ends[1] == INT64_MIN);
}

TEST(names_take_the_usual_spellings) {
    assert_int_equal(dtype_parse("FP16"), OPSPEC_F16);
    assert_int_equal(dtype_parse("s8"), OPSPEC_I8);
    assert_int_equal(dtype_parse("float8_e4m3"), 0);
    for (int i = 0; i < dtype_count; i++)
        assert_int_equal(dtype_parse(dtype_name(1U << i)), 1U << i);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(f16_rounds_once_to_nearest_even),
        cmocka_unit_test(bf16_rounds_once_to_nearest_even),
        cmocka_unit_test(integers_round_to_even_and_saturate),
        cmocka_unit_test(names_take_the_usual_spellings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
