#include "../unit.h"

#include <math.h>

#include "result/id.h"
#include "spec/label.h"
#include "spec/number.h"
#include "spec/version.h"

static Number parsed(const char *text) {
    Number number;
    if (!number_parse(text, &number))
        fail_msg("%s is no number", text);
    return number;
}

static bool is_integer(const char *text, int64_t expected) {
    int64_t value;
    return node_to_integer(&(Node){.kind = NODE_SCALAR, .text = text}, &value) && value == expected;
}

TEST(integers_stay_exact) {
    assert_true(is_integer("9007199254740993", 9007199254740993));
    assert_true(is_integer("-9223372036854775808", INT64_MIN));
    assert_false(is_integer("9223372036854775808", INT64_MIN));
    assert_true(parsed("18446744073709551615").magnitude == UINT64_MAX);
    assert_false(parsed("18446744073709551616").is_whole);
    assert_false(parsed("9007199254740993.0").is_whole);
    assert_false(number_parse("010", &(Number){0}));
    assert_true(is_integer("007", 7) && is_integer("019", 19));
    assert_true(is_integer("0o17", 15));
    assert_true(is_integer("-0x1F", -31));
    assert_true(is_integer("1e3", 1000));
    assert_true(is_integer("-0", 0));
}

TEST(reals_take_every_spelling) {
    assert_true(parsed("1e-5").real == 1e-5);
    assert_true(parsed("0x1.8p3").real == 12);
    assert_true(parsed(".5").real == 0.5 && parsed("2.").real == 2);
    assert_true(parsed("-.inf").real == -INFINITY && parsed("Infinity").real == INFINITY);
    assert_true(isnan(parsed(".NaN").real) && isnan(parsed("nan").real));
    assert_true(signbit(parsed("-0.0").real) && signbit(parsed("-0").real));
    assert_true(parsed("5e-324").real == 0x1p-1074);
}

TEST(complex_numbers_read_as_python_prints_them) {
    assert_true(parsed("1+2j").real == 1 && parsed("1+2j").imaginary == 2);
    assert_true(parsed("(1e-3-2.5j)").real == 1e-3 && parsed("(1e-3-2.5j)").imaginary == -2.5);
    assert_true(parsed("-3j").real == 0 && parsed("-3j").imaginary == -3);
    assert_true(parsed("1. - infj").imaginary == -INFINITY);
    assert_false(parsed("1").is_complex);
}

TEST(other_text_is_no_number) {
    const char *texts[] = {"",   "-",  ".",   "1,5",   "1_000", "1e400",     "0x",  "1 2",
                           " 1", "1+", "1+2", "(1+2j", "j",     "nanometre", "--1", "info"};
    for (size_t i = 0; i < LENGTH(texts); i++)
        if (number_parse(texts[i], &(Number){0}))
            fail_msg("\"%s\" was read as a number", texts[i]);
}

TEST(only_json_numbers_are_literal_labels) {
    const char *literal[] = {"0", "-12", "1.5", "1e-5", "2E+3", "true"};
    const char *other[] = {"", "-", "01", "1.", ".5", "+1", "0x10", "2x3", "1e", "nan", "null"};
    for (size_t i = 0; i < LENGTH(literal); i++)
        assert_true(label_is_literal(literal[i]));
    for (size_t i = 0; i < LENGTH(other); i++)
        assert_false(label_is_literal(other[i]));
}

TEST(versions_compare_by_number) {
    assert_true(version_matches("3.9.1", "<3.14"));
    assert_false(version_matches("3.14.0", "<3.14"));
    assert_true(version_matches("3.13.4", "3.13") && version_matches("3.13.4", "<=3.13"));
    assert_false(version_matches("3.13.4", "3.1") || version_matches("3.13.4", ">3.13"));
    assert_true(version_matches("v2.10.0+cpu", ">=2.9, <3"));
    assert_false(version_matches("3.0", ">=2.9, <3"));
    assert_true(version_matches("2", "==2.0.0") && version_matches("2.1", "!=2.0"));
    assert_false(version_matches("unknown", "<3"));
    const char *wrong[] = {"", "<", "=>3", "3.x", "3,", "~3", "3."};
    for (size_t i = 0; i < LENGTH(wrong); i++)
        assert_false(version_is_condition(wrong[i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_stay_exact),
        cmocka_unit_test(reals_take_every_spelling),
        cmocka_unit_test(complex_numbers_read_as_python_prints_them),
        cmocka_unit_test(other_text_is_no_number),
        cmocka_unit_test(only_json_numbers_are_literal_labels),
        cmocka_unit_test(versions_compare_by_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
