#include "planned.h"

#define RELU(matrix, x, rest) "{op: relu, matrix: {" matrix "}, inputs: {x: {" x "}}" rest "}"
#define THREE "l: [contiguous, transposed, strided]"

// The jobs of a cohort, between spaces.
static const char *cohort_at(int64_t number, int most) {
    int64_t jobs[16];
    Text text = {0};
    int count = plan_cohort(planned.plan, number, most, jobs);
    for (int i = 0; i < count; i++)
        text_format(&text, "%s%d", i ? " " : "", (int)jobs[i]);
    return text_finish(&text, &planned.arena);
}

static const char *cohort_in(const char *spec, int64_t number) {
    plan_text(spec, NULL);
    return cohort_at(number, 16);
}

TEST(a_layout_axis_may_stand_anywhere) {
    assert_string_equal(
        cohort_in(RELU("n: [70, 71], " THREE, "shape: [$n, 70], layout: $l", ""), 4), "3 4 5");
    assert_string_equal(
        cohort_in(RELU(THREE ", n: [70, 71]", "shape: [$n, 70], layout: $l", ""), 3), "1 3 5");
    assert_string_equal(
        cohort_in(RELU(THREE ", n: [70, 71], offset: [0, 1]", "shape: [$n, 70], layout: $l",
                       ", outputs: {y: {layout: {offset: $(2 * offset)}}}"),
                  6),
        "2 3 6 7 10 11");
}

TEST(an_axis_that_changes_the_problem_shares_nothing) {
    static const char *const specs[] = {
        RELU("n: [70, 71]", "shape: [$n, 70], layout: {offset: $n}", ""),
        RELU("n: [1, 2]", "shape: [70, 70], layout: {offset: $n}", ", seed: $(1 + n)"),
        RELU("n: [1, 2]", "shape: [70, 70], fill: {constant: $n}, layout: {offset: $n}", ""),
        RELU("v: [{l: ab, t: f32}, {l: ba, t: f64}]", "shape: [70, 70], layout: $v.l",
             ", dtype: $v.t"),
        RELU("x: [{shape: [70, 70]}, {shape: [70, 71]}]", "shape: $x.shape", ""),
        "{op: softmax, matrix: {n: [0, 1]}, attrs: {axis: $n},"
        " inputs: {x: {shape: [70, 70], layout: {offset: $n}}}}",
    };
    for (size_t i = 0; i < LENGTH(specs); i++)
        assert_string_equal(cohort_in(specs[i], 0), "0");
}

TEST(labels_and_settings_may_differ) {
    assert_string_equal(cohort_in(RELU("n: [1, 2]", "shape: [70, 70], layout: {offset: $n}",
                                       ", tags: [$n], tolerance: {ulp: $n}"),
                                  0),
                        "0 1");
}

TEST(some_jobs_stay_alone) {
    assert_string_equal(cohort_in(RELU(THREE, "shape: [7, 7], layout: $l", ""), 0), "0");
    assert_string_equal(
        cohort_in(RELU(THREE, "shape: [70, 70], layout: $l", ", baseline: none"), 0), "0");
    assert_string_equal(
        cohort_in(RELU(THREE, "shape: [70, 70], layout: $l", ", exclude: [{l: contiguous}]"), 2),
        "1 2");
    assert_string_equal(cohort_at(0, 16), "0");
    assert_string_equal(
        cohort_in(RELU(THREE ", n: {from: 70, to: 1470}", "shape: [$n, 70], layout: $l", ""), 0),
        "0");
}

TEST(a_sample_shares_among_what_it_drew) {
    plan_text(RELU(THREE ", n: [70, 71]", "shape: [$n, 70], layout: $l", ", sample: 5"), NULL);
    for (int64_t number = 0; number < 5; number++) {
        int64_t jobs[16], rows = case_at(number)->operands[0].tensor.shape.sizes[0];
        int count = plan_cohort(planned.plan, number, 16, jobs), alike = 0;
        for (int64_t other = 0; other < 5; other++)
            if (case_at(other)->operands[0].tensor.shape.sizes[0] == rows)
                assert_int_equal(jobs[alike++], other);
        assert_int_equal(count, alike);
    }
}

TEST(too_many_are_split_evenly) {
    plan_text(RELU("n: {from: 0, to: 6}", "shape: [70, 70], layout: {offset: $n}", ""), NULL);
    assert_int_equal(plan_sharing_jobs(planned.plan), 7);
    assert_string_equal(cohort_at(0, 6), "0 1 2 3");
    assert_string_equal(cohort_at(5, 6), "4 5 6");
    assert_string_equal(cohort_at(5, 1), "5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_layout_axis_may_stand_anywhere),
        cmocka_unit_test(an_axis_that_changes_the_problem_shares_nothing),
        cmocka_unit_test(labels_and_settings_may_differ),
        cmocka_unit_test(some_jobs_stay_alone),
        cmocka_unit_test(a_sample_shares_among_what_it_drew),
        cmocka_unit_test(too_many_are_split_evenly),
    };
    return cmocka_run_group_tests(tests, NULL, forget_plan);
}
