#include "sample.h"

static const Summary whole = {.complete = true, .seconds = 1.5, .seed = 7};

static const char *printed(Verbosity verbosity, Summary summary, const Result *results, int count) {
    static char buffer[4096];
    FILE *stream = fmemopen(buffer, sizeof buffer, "w");
    run_report(console_report_open(stream, verbosity, count), summary, results, count);
    fclose(stream);
    return buffer;
}

TEST(a_failure_is_framed) {
    Result results[] = {sample_result(REASON_NONE), sample_result(REASON_MISMATCH)};
    results[1].message = "y: 6 of 9 elements wrong\n  expected 1\033\n";
    results[1].kernel = "jit:avx2";
    assert_string_equal(printed(VERBOSITY_NORMAL, whole, results, 2),
                        "a.yaml:12:5: FAIL rows[n=3]@mine (mismatch)\n"
                        "    y: 6 of 9 elements wrong\n"
                        "      expected 1\\x1b\n"
                        "    kernel: jit:avx2\n"
                        "    rerun: opspec run 'a.yaml::rows[n=3]@mine'\n"
                        "\n"
                        "mine: 1 pass, 1 fail (1 mismatch)\n"
                        "FAILED: 1 pass, 1 fail (1 mismatch) in 1.50 s, seed 7\n");
}

TEST(the_summary_counts_weak_passes_and_skips_by_reason) {
    Result results[] = {sample_result(REASON_NONE),        sample_result(REASON_WEAK),
                        sample_result(REASON_UNSUPPORTED), sample_result(REASON_REQUESTED),
                        sample_result(REASON_MISMATCH),    sample_result(REASON_UNAVAILABLE)};
    results[4].status = STATUS_XFAIL;
    results[5].impl = "card";
    results[5].message = "no driver";
    assert_string_equal(printed(VERBOSITY_NORMAL, whole, results, 6),
                        "mine: 2 pass (1 weak), 2 skip (1 unsupported, 1 requested), 1 xfail\n"
                        "card: 1 skip (1 unavailable)\n"
                        "    no driver\n"
                        "PASSED: 2 pass (1 weak), 3 skip (1 unavailable, 1 unsupported, "
                        "1 requested), 1 xfail in 1.50 s, seed 7\n");
}

TEST(verbose_has_a_line_for_every_result) {
    Result results[] = {sample_result(REASON_NONE), sample_result(REASON_REQUESTED)};
    results[0].worst = 0.314;
    results[1].message = "later\nmuch later";
    assert_contains(printed(VERBOSITY_VERBOSE, whole, results, 2),
                    "a.yaml:12:5: PASS rows[n=3]@mine: 0.31 of the tolerance\n"
                    "a.yaml:12:5: SKIP rows[n=3]@mine (requested): later\nmine: ");
}

TEST(quiet_has_the_last_line_alone) {
    Result result = sample_result(REASON_CRASH);
    assert_string_equal(printed(VERBOSITY_QUIET, whole, &result, 1),
                        "FAILED: 1 error (1 crash) in 1.50 s, seed 7\n");
}

TEST(only_a_whole_run_that_checked_enough_has_passed) {
    Result pass = sample_result(REASON_NONE), skip = sample_result(REASON_REQUESTED);
    assert_string_equal(printed(VERBOSITY_QUIET, whole, NULL, 0),
                        "NOT CHECKED: nothing was checked; no results in 1.50 s, seed 7\n");
    assert_contains(printed(VERBOSITY_QUIET, whole, &skip, 1), "NOT CHECKED: nothing was checked;");
    assert_contains(printed(VERBOSITY_QUIET, (Summary){0}, &pass, 1),
                    "INCOMPLETE: the run stopped early; 1 pass ");

    Summary demanding = whole;
    demanding.required = (Strings){(const char *[]){"card", "mine", "other"}, 3};
    assert_contains(printed(VERBOSITY_QUIET, demanding, &pass, 1),
                    "NOT CHECKED: nothing was checked on card, other, which --require names; ");
}

TEST(a_write_error_surfaces) {
    FILE *full = fopen("/dev/full", "we");
    Report *report = console_report_open(full, VERBOSITY_NORMAL, 0);
    Text why = {0};
    assert_false(report->finish(report, &whole, &why));
    assert_contains(text_string(&why), "No space left on device");
    text_free(&why);
    fclose(full);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_is_framed),
        cmocka_unit_test(the_summary_counts_weak_passes_and_skips_by_reason),
        cmocka_unit_test(verbose_has_a_line_for_every_result),
        cmocka_unit_test(quiet_has_the_last_line_alone),
        cmocka_unit_test(only_a_whole_run_that_checked_enough_has_passed),
        cmocka_unit_test(a_write_error_surfaces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
