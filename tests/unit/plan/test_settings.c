#include "planned.h"

#define RELU "op: relu\ninputs: {x: {shape: [2]}}\n"

static Settings settings_for(const Case *test_case, const char *impl, const char *version,
                             const char *isa) {
    return case_settings(test_case,
                         &(ImplFacts){impl_list_find(&planned.known_impls, impl), version, isa});
}

TEST(defaults_merge_append_or_give_way) {
    plan_text("op: resize\ntags: [a]\nseed: 1\ninputs: {x: {shape: [2]}}\n"
              "attrs: {mode: linear, sizes: [4]}\ncases:\n"
              "- {tags: [b, a], seed: 18446744073709551615, attrs: {sizes: null, scales: 3}}\n"
              "- {matrix: {m: [{name: near, mode: NEAREST}]}, attrs: $m, seed: null}",
              NULL);
    const Case *c = case_at(0);
    assert_int_equal(c->tags.count, 2);
    assert_string_equal(c->tags.items[1], "b");
    assert_true(c->has_seed && c->seed == UINT64_MAX);
    assert_string_equal(attrs_text(c->problem.attrs, "mode"), "linear");
    assert_int_equal(c->problem.out[0]->shape.sizes[0], 6);
    c = case_at(1);
    assert_false(c->has_seed);
    assert_string_equal(attrs_text(c->problem.attrs, "mode"), "nearest");
    assert_int_equal(c->problem.out[0]->shape.sizes[0], 4);
}

TEST(written_keys_win_over_merged_ones) {
    const Case *c = only_case("op: add\ninputs:\n  a: &a {shape: [2], dtype: f16}\n"
                              "  b: {dtype: f64, <<: [{shape: [1]}, *a]}");
    assert_int_equal(c->problem.in[1]->dtype, OPSPEC_F64);
    assert_int_equal(c->problem.in[1]->shape.sizes[0], 1);
}

TEST(arithmetic_rounds_down) {
    const Case *c =
        only_case("op: relu\nmatrix: {n: [-7], s: [{in: [5, 6]}]}\ninputs: {x: {shape: "
                  "[$(n / 2 + 4), $(n % 3), $(1 + 2 * -n), $s.in.1, '$(s.in[0] - 1 - 1)']}}");
    assert_string_equal(shape_text(&c->problem.in[0]->shape).text, "[0, 2, 15, 6, 3]");
}

TEST(a_later_rule_replaces_only_its_own_keys) {
    const Case *c =
        only_case(RELU "dtype: half\ntimeout: 5\nxfail: known\nrules:\n"
                       "- {when: {device: GPU}, timeout: 6, tolerance: {ulp: 2}}\n"
                       "- {when: {impl: [cudnn, absent], dtype: FP16}, timeout: 7, xfail: null}\n"
                       "- {when: {dtype: f32}, timeout: 8}\n"
                       "- {when: {direction: backward}, timeout: 9}\n"
                       "- {when: {isa: [avx2], version: '<3.14'}, skip: old}");
    assert_true(settings_for(c, "cpu", NULL, NULL).timeout == 5);
    assert_true(settings_for(c, "cuda", NULL, NULL).timeout == 6);
    assert_string_equal(settings_for(c, "cuda", NULL, NULL).xfail.reason, "known");
    Settings last = settings_for(c, "cudnn", NULL, NULL);
    assert_true(last.timeout == 7 && !last.xfail.reason);
    assert_true(last.tolerances[0].kind == TOLERANCE_ULP && last.tolerances[0].limit == 2);
    assert_string_equal(settings_for(c, "onednn", "3.13.4", "AVX2").skip, "old");
    assert_null(settings_for(c, "onednn", "3.14", "avx2").skip);
    assert_null(settings_for(c, "onednn", "3.13.4", NULL).skip);
}

TEST(a_shared_rule_passes_over_cases_without_its_axis) {
    plan_text(RELU "rules: [{where: n > 1, timeout: $n}]\n"
                   "cases: [{name: plain}, {matrix: {n: [1, 2]}}]",
              NULL);
    for (int i = 0; i < 3; i++)
        assert_true(settings_for(case_at(i), "cpu", NULL, NULL).timeout == (i == 2 ? 2 : 0));
}

TEST(set_overrides_spec_and_rules) {
    plan_text(RELU "options: {threads: 2, deterministic: True}\n"
                   "rules: [{when: {impl: onednn}, options: {threads: 3, isa: AVX2}}]",
              "threads=1");
    const Attr *own = settings_for(case_at(0), "cpu", NULL, NULL).options;
    const Attr *ruled = settings_for(case_at(0), "onednn", NULL, NULL).options;
    assert_true(attrs_int(own, "threads") == 1 && attrs_int(own, "deterministic") == 1);
    assert_true(attrs_int(ruled, "threads") == 1 && !opspec_find(ruled, "deterministic"));
    assert_string_equal(attrs_text(ruled, "isa"), "avx2");
}

TEST(one_case_has_settings_for_both_directions) {
    plan_text("op: add\nmatrix: {d: [forward, backward]}\ndirection: $d\n"
              "inputs: {a: {shape: [1]}, b: {shape: [1]}}\ntolerance: {rtol: 0.5, db: exact}\n"
              "precision: {operands: TF32, accumulate: half}\nxfail: {reason: r, as: crash, "
              "strict: false}\n"
              "expect: {outputs: {y: [1], db: 2}, decimals: 2, repeatable: 3}",
              NULL);
    Settings forward = case_at(0)->settings, backward = case_at(1)->settings;
    assert_true(forward.tolerances[0].rtol == 0.5 && backward.tolerances[0].rtol == 0.5);
    assert_int_equal(backward.tolerances[1].kind, TOLERANCE_EXACT);
    assert_true(*(const float *)forward.expect.outputs[0]->values == 1);
    assert_null(backward.expect.outputs[0]);
    assert_true(*(const float *)backward.expect.outputs[1]->values == 2);
    assert_float_equal(forward.expect.print_error, 0.005, 1e-9);
    assert_int_equal(forward.expect.repeats, 3);
    assert_true(forward.precision.operands == 0x1p-11 && forward.precision.accumulate == 0x1p-11);
    assert_true(forward.xfail.covers == 1u << REASON_CRASH && !forward.xfail.strict);
}

static const char *refusal(const char *error, ErrorKind kind, const char *message) {
    char spec[200];
    snprintf(spec, sizeof spec, RELU "expect: {error: %s}", error);
    Text why = {0};
    bool matches =
        expected_error_matches(only_case(spec)->settings.expect.error, kind, message, &why);
    const char *text = text_finish(&why, &planned.arena);
    return matches ? "expected" : text;
}

TEST(a_refusal_must_meet_every_part) {
    assert_string_equal(refusal("true", ERROR_OTHER, ""), "expected");
    assert_string_equal(refusal("bad", ERROR_OTHER, "bad axis"), "the message \"bad\"");
    assert_string_equal(refusal("$$x", ERROR_OTHER, "$x"), "expected");
    const char *all = "{kind: invalid_argument, contains: axis, regex: '\\d+$'}";
    assert_string_equal(refusal(all, ERROR_INVALID_ARGUMENT, "\xff axis 12"), "expected");
    assert_string_equal(refusal(all, ERROR_OTHER, "axis 12"),
                        "an error of the kind invalid_argument");
    assert_string_equal(refusal(all, ERROR_INVALID_ARGUMENT, "12"),
                        "a message that contains \"axis\"");
    assert_string_equal(refusal(all, ERROR_INVALID_ARGUMENT, "axis"),
                        "a message that matches /\\d+$/");
}

TEST(a_runaway_regex_gives_up) {
    const char *why =
        refusal("{regex: '^(a+)+$'}", ERROR_OTHER, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!");
    assert_non_null(strstr(why, "limit"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_merge_append_or_give_way),
        cmocka_unit_test(written_keys_win_over_merged_ones),
        cmocka_unit_test(arithmetic_rounds_down),
        cmocka_unit_test(a_later_rule_replaces_only_its_own_keys),
        cmocka_unit_test(a_shared_rule_passes_over_cases_without_its_axis),
        cmocka_unit_test(set_overrides_spec_and_rules),
        cmocka_unit_test(one_case_has_settings_for_both_directions),
        cmocka_unit_test(a_refusal_must_meet_every_part),
        cmocka_unit_test(a_runaway_regex_gives_up),
    };
    return cmocka_run_group_tests(tests, NULL, forget_plan);
}
