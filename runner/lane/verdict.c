#include "lane/verdict.h"

#include <math.h>

#include "base/clock.h"
#include "judge/judge.h"
#include "lane/referee.h"
#include "operator/checksum.h"

// The checks of all entries that are judged together.
typedef struct Docket {
    Check *checks;
    int count;
} Docket;

// The three things that can be compared for one output of one entry, as indices, or NO_CHECK.
enum { NO_CHECK = -1 };
typedef struct Comparisons {
    int with_baseline;
    int with_expected;
    int expected_with_baseline;
} Comparisons;

static int add_check(Docket *docket, Arena *arena, Check check) {
    *ARENA_PUSH(arena, docket->checks, docket->count) = check;
    return docket->count - 1;
}

static Check against_baseline(const Bout *bout, Check check) {
    check.standard = bout->baseline ? STANDARD_BASELINE : STANDARD_REFERENCE;
    check.expected = bout->baseline ? &bout->baseline->exchange.outputs[check.output] : NULL;
    check.all_expected = bout->baseline ? bout->baseline->exchange.outputs : NULL;
    check.expected_name = bout->baseline ? bout->baseline->implementation->name : "reference";
    return check;
}

static Tensor *make_expected(const Bout *bout, Entry *entry, int output, Tensor *expected) {
    Arena *arena = &bout->lane->data;
    *expected = *bout->test_case->problem.out[output];
    Text why = {0};
    if (recipe_make(entry->settings.expect.outputs[output], bout->data.seed, expected, arena, &why))
        return expected;
    entry->finding = finding_of(bout, REASON_BAD_EXPECTATION, "the expected %s cannot be read: %s",
                                expected->name, text_finish(&why, arena));
    return NULL;
}

// `written` gathers the spec's values, a tensor an output.
static Comparisons plan_output(const Bout *bout, Entry *entry, int output, Tensor *written,
                               Docket *docket) {
    const Problem *problem = &bout->test_case->problem;
    const Expectation *expect = &entry->settings.expect;
    Arena *arena = &bout->lane->data;
    Comparisons planned = {NO_CHECK, NO_CHECK, NO_CHECK};
    if (!problem->out[output])
        return planned;
    Check check = {.output = output,
                   .actual = &entry->exchange.outputs[output],
                   .actual_name = entry->implementation->name,
                   .all_actual = entry->exchange.outputs,
                   .tolerance = entry->settings.tolerances[output],
                   .spares_doubts = bout->data.further != NULL,
                   .signed_zero = problem->op->moves_data && !problem->step_count &&
                                  !problem->write_add[output]};
    bool has_baseline = bout->test_case->baseline_kind != BASELINE_NONE && !bout_has_referee(bout);
    if (has_baseline)
        planned.with_baseline = add_check(docket, arena, against_baseline(bout, check));

    const Tensor *expected = expect->outputs && expect->outputs[output]
                                 ? make_expected(bout, entry, output, &written[output])
                                 : NULL;
    if (!expected)
        return planned;
    check.print_error = expect->print_error;
    check.standard = STANDARD_EXPECTED;
    check.expected = expected;
    check.expected_name = "the spec";
    planned.with_expected = add_check(docket, arena, check);
    check.actual = expected;
    check.all_actual = written;
    check.actual_name = "the spec";
    if (has_baseline)
        planned.expected_with_baseline = add_check(docket, arena, against_baseline(bout, check));
    return planned;
}

static bool has_failed(const Docket *docket, int index) {
    return index != NO_CHECK && !check_passed(&docket->checks[index]);
}

static bool proves_something(const Docket *docket, int index) {
    return index != NO_CHECK && !check_is_weak(&docket->checks[index]);
}

static double multiple_of(const Docket *docket, int index) {
    return index == NO_CHECK ? NAN : check_multiple(&docket->checks[index]);
}

static void add_failure(const Docket *docket, int index, Text *message) {
    text_add(message, message->length ? "\n" : "");
    check_describe(&docket->checks[index], message);
}

static bool is_own_baseline(const Bout *bout, const Entry *entry) {
    if (bout->baseline)
        return bout->baseline->implementation == entry->implementation;
    return implementation_is_reference(entry->implementation);
}

// Why a pass says little of this output, or NULL.
static const char *find_weakness(const Bout *bout, const Entry *entry, const Docket *docket,
                                 const Comparisons *planned) {
    bool has_baseline = planned->with_baseline != NO_CHECK && !is_own_baseline(bout, entry);
    if (proves_something(docket, planned->with_expected) ||
        (has_baseline && proves_something(docket, planned->with_baseline)))
        return NULL;
    if (has_baseline || planned->with_expected != NO_CHECK)
        return "zeros or a constant would have passed too";
    return "its values were compared with nothing but themselves";
}

static Finding conclude(const Bout *bout, const Entry *entry, const Docket *docket,
                        const Comparisons *comparisons) {
    const Problem *problem = &bout->test_case->problem;
    Text mistaken = {0}, wrong = {0};
    bool may_be_rounded = false;
    Finding finding = {.worst = NAN};
    const Check *failed = NULL;
    double worst = NAN;
    for (int output = 0; output < problem->out_count; output++) {
        const Comparisons *planned = &comparisons[output];
        if (has_failed(docket, planned->expected_with_baseline)) {
            add_failure(docket, planned->expected_with_baseline, &mistaken);
            may_be_rounded |= entry->settings.expect.print_error == 0 &&
                              (problem->out[output]->dtype & DTYPES_FLOAT);
        }
        int index = has_failed(docket, planned->with_baseline) ? planned->with_baseline
                                                               : planned->with_expected;
        if (has_failed(docket, index)) {
            add_failure(docket, index, &wrong);
            failed = failed ? failed : &docket->checks[index];
        }
        worst = fmax(worst, fmax(multiple_of(docket, planned->with_baseline),
                                 multiple_of(docket, planned->with_expected)));
        const char *weakness = problem->out[output] && !bout_has_referee(bout)
                                   ? find_weakness(bout, entry, docket, planned)
                                   : NULL;
        if (weakness)
            finding = finding_of(bout, REASON_WEAK, "%s: %s", problem->out[output]->name, weakness);
    }
    if (wrong.length)
        finding = finding_of(bout, REASON_MISMATCH, "%s", wrong.data);
    finding.worst = worst;
    finding.failed = failed;
    if (may_be_rounded)
        text_add(&mistaken, "\nif they were rounded for printing, put decimals: N under expect");
    if (mistaken.length)
        finding =
            finding_of(bout, REASON_BAD_EXPECTATION,
                       "the spec's expected values disagree with the baseline\n%s", mistaken.data);
    text_free(&mistaken);
    text_free(&wrong);
    return finding;
}

// Whether checksums show that the reference would find no error at all in any of a probe's checks.
// They then need no findings. Its longest sum was met in the trial that called for the probe.
static bool is_proved_exact(const Bout *bout, const Precision *precision, const Docket *docket) {
    if (!bout->data.probe || !docket->count)
        return false;
    const Tensor **outputs = ARENA_NEW(&bout->lane->data, const Tensor *, docket->count);
    for (int i = 0; i < docket->count; i++) {
        const Check *check = &docket->checks[i];
        if (check->standard != STANDARD_REFERENCE || check->tolerance.kind != TOLERANCE_AUTO)
            return false;
        outputs[i] = check->actual;
    }
    return checksums_prove(&bout->test_case->problem, precision,
                           fill_key(bout->data.seed, "the weights of checksums"), outputs,
                           docket->count);
}

static void judge_together(Bout *bout, Entry **entries, int count) {
    const Problem *problem = &bout->test_case->problem;
    Arena *arena = &bout->lane->data;
    Docket docket = {0};
    Comparisons *planned = ARENA_NEW(arena, Comparisons, (size_t)count * problem->out_count);
    double timeout = 0;
    for (int i = 0; i < count; i++) {
        timeout = MAX(timeout, entry_timeout(bout, entries[i]));
        Tensor *written = ARENA_NEW(arena, Tensor, problem->out_count);
        for (int output = 0; output < problem->out_count; output++)
            planned[i * problem->out_count + output] =
                plan_output(bout, entries[i], output, written, &docket);
    }
    const Precision *precision = &entries[0]->settings.precision;
    Judgement judgement =
        is_proved_exact(bout, precision, &docket)
            ? (Judgement){JUDGEMENT_DONE}
            : judge(problem, precision, docket.checks, docket.count, clock_now() + timeout, arena);
    bout->longest_sum = MAX(bout->longest_sum, judgement.longest_sum);
    for (int i = 0; i < count; i++) {
        Entry *entry = entries[i];
        if (judgement.ending == JUDGEMENT_TIMED_OUT)
            entry->finding =
                finding_of(bout, REASON_TIMEOUT, "the reference needs more than %g s", timeout);
        else if (judgement.ending == JUDGEMENT_INCOMPLETE)
            entry->finding = finding_of(bout, REASON_INTERNAL,
                                        "the reference of %s left elements out", problem->op->name);
        else if (!entry->finding.reason)
            entry->finding =
                conclude(bout, entry, &docket, planned + (ptrdiff_t)i * problem->out_count);
    }
}

static bool same_precision(const Entry *a, const Entry *b) {
    const Precision *left = &a->settings.precision, *right = &b->settings.precision;
    return left->accumulate == right->accumulate && left->operands == right->operands &&
           left->intermediates == right->intermediates && left->algorithm == right->algorithm;
}

void judge_entries(Bout *bout, Entry **entries, int count) {
    Entry **group = ARENA_NEW(&bout->lane->data, Entry *, count);
    bool *is_judged = ARENA_NEW(&bout->lane->data, bool, count);
    for (int first = 0; first < count; first++) {
        int size = 0;
        for (int i = first; i < count; i++) {
            Entry *entry = entries[i];
            if (is_judged[i] || entry->finding.reason || !entry->exchange.outputs ||
                !same_precision(entries[first], entry))
                continue;
            is_judged[i] = true;
            group[size++] = entry;
        }
        if (size)
            judge_together(bout, group, size);
    }
}
