// The JSON and JUnit writers, on values that a run cannot easily be made to give.
#include <cjson/cJSON.h>

#include "sample.h"

static const Summary whole = {.complete = true, .seed = UINT64_MAX};

TEST(json_keeps_every_bit) {
    Result result = sample_result(REASON_MISMATCH);
    result.worst = 0.1 + 0.2;
    result.trials = (INT64_C(1) << 53) + 1;
    result.seed = UINT64_MAX - 1;
    result.has_input_hash = true;
    result.input_hash = 0xabc;
    const char *json = written_by(json_report_open, whole, &result, 1);
    assert_contains(json, "\"seed\":\"18446744073709551615\"");
    assert_contains(json, "\"worst\":0.30000000000000004,\"trials\":9007199254740993,"
                          "\"seed\":\"18446744073709551614\","
                          "\"input_hash\":\"0000000000000abc\",\"output_hash\":null,");
}

TEST(json_has_null_where_no_multiple_would_pass) {
    Result result = sample_result(REASON_MISMATCH);
    result.worst = INFINITY;
    assert_contains(written_by(json_report_open, whole, &result, 1), "\"worst\":null");
}

TEST(json_params_keep_their_types) {
    Result result = sample_result(REASON_NONE);
    result.params = (Param[]){{"n", "3", true}, {"on", "true", true}, {"s\xff", "2x\"3", false}};
    result.param_count = 3;
    assert_contains(written_by(json_report_open, whole, &result, 1),
                    "\"params\":{\"n\":3,\"on\":true,\"s\\\\xff\":\"2x\\\"3\"}");
}

TEST(json_parses_with_no_results_and_with_many) {
    static Result results[1000];
    for (size_t i = 0; i < LENGTH(results); i++)
        results[i] = sample_result(REASON_NONE);
    for (int count = 0; count <= 1000; count += 1000) {
        cJSON *report = cJSON_Parse(written_by(json_report_open, whole, results, count));
        assert_true(cJSON_IsArray(cJSON_GetObjectItem(report, "results")));
        assert_int_equal(cJSON_GetArraySize(cJSON_GetObjectItem(report, "results")), count);
        cJSON_Delete(report);
    }
}

TEST(junit_has_a_suite_a_file) {
    Result results[] = {sample_result(REASON_NONE), sample_result(REASON_MISMATCH),
                        sample_result(REASON_CRASH)};
    results[0].case_name = "v1.5";
    results[0].seconds = 0.0126;
    results[1].message = "\"a\"\t< b\n& more";
    results[2].spec = "b.yaml";
    results[2].status = STATUS_XFAIL;
    assert_string_equal(
        written_by(junit_report_open, whole, results, 3),
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<testsuites name=\"opspec\" tests=\"3\" failures=\"1\" errors=\"0\" time=\"0.000\">\n"
        "  <testsuite name=\"a.yaml\" tests=\"2\" failures=\"1\" errors=\"0\" time=\"0.013\""
        " skipped=\"0\">\n"
        "    <testcase classname=\"a.yaml.v1_5\" name=\"rows[n=3]@mine\" time=\"0.013\"/>\n"
        "    <testcase classname=\"a.yaml.rows\" name=\"rows[n=3]@mine\" time=\"0.000\">\n"
        "      <failure type=\"mismatch\" message=\"mismatch: &quot;a&quot;&#9;&lt; b\">"
        "a.yaml:12:5: mismatch\n\"a\"\t&lt; b\n&amp; more\n"
        "rerun: opspec run 'a.yaml::rows[n=3]@mine'</failure>\n"
        "    </testcase>\n"
        "  </testsuite>\n"
        "  <testsuite name=\"b.yaml\" tests=\"1\" failures=\"0\" errors=\"0\" time=\"0.000\""
        " skipped=\"1\">\n"
        "    <testcase classname=\"b.yaml.rows\" name=\"rows[n=3]@mine\" time=\"0.000\">\n"
        "      <skipped message=\"xfail: crash\"/>\n"
        "    </testcase>\n"
        "  </testsuite>\n"
        "</testsuites>\n");
}

TEST(a_link_stays_a_link) {
    char file[] = P_tmpdir "/opspec-test-XXXXXX", link[sizeof file + 1];
    close(mkstemp(file));
    snprintf(link, sizeof link, "%s~", file);
    assert_int_equal(symlink(file, link), 0);
    Text why = {0};
    run_report(json_report_open(output_open(link, &why)), whole, NULL, 0);
    assert_contains(read_file(file), "opspec_report");
    unlink(link);
    unlink(file);
}

TEST(a_path_that_cannot_be_a_file_is_refused_at_once) {
    const char *paths[] = {"", ".", "no-such-folder/", "/dev/null/report"};
    for (size_t i = 0; i < LENGTH(paths); i++) {
        Text why = {0};
        assert_null(output_open(paths[i], &why));
        assert_contains(text_string(&why), "cannot write ");
        text_free(&why);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_keeps_every_bit),
        cmocka_unit_test(json_has_null_where_no_multiple_would_pass),
        cmocka_unit_test(json_params_keep_their_types),
        cmocka_unit_test(json_parses_with_no_results_and_with_many),
        cmocka_unit_test(junit_has_a_suite_a_file),
        cmocka_unit_test(a_link_stays_a_link),
        cmocka_unit_test(a_path_that_cannot_be_a_file_is_refused_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
