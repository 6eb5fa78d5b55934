// Batch invariance: runs the rows of a trial again in other batches, and demands the same bits.
#include <float.h>
#include <inttypes.h>

#include "base/memfile.h"
#include "base/shuffle.h"
#include "judge/judge.h"
#include "lane/call.h"
#include "spec/batch.h"

enum { ROWS_ALONE = 8 };

// Rounding to 16 bits hides another order of summing from all but one value in thousands. So such
// outputs get more rows alone, and more rounds, each with new data and some of the other sizes.
enum { NARROW_ROWS_ALONE = 32, ROUND_SIZE_STEP = 4, MOST_ROUNDS = 32, VALUES_WANTED = 1 << 19 };

// Some of the case's rows, as a case of their own.
typedef struct Batch {
    const BatchAxes *axes;
    int64_t size;
    int64_t *rows; // for each place, the row of the case that stands there
    Case *test_case;
    Arena arena;
} Batch;

// The batch's rows of a tensor that has the case's.
static Tensor take_rows(const Tensor *whole, int axis, Batch *batch) {
    Tensor part = *whole;
    part.shape.sizes[axis] = batch->size;
    char *to = part.data = memfile_or_bulk(&batch->arena, tensor_bytes(&part));
    size_t bytes = (size_t)shape_product(&whole->shape, axis + 1, whole->shape.rank) *
                   (size_t)dtype_info(whole->dtype)->size;
    int64_t outer = bytes ? shape_product(&whole->shape, 0, axis) : 0;
    for (int64_t i = 0; i < outer; i++)
        for (int64_t place = 0; place < batch->size; place++, to += bytes)
            memcpy(to, (char *)whole->data + (i * batch->axes->rows + batch->rows[place]) * bytes,
                   bytes);
    return part;
}

static void fill_batch(const Case *whole, Batch *batch) {
    batch->test_case = batch_case(whole, batch->axes, batch->size, &batch->arena);
    Operand *operands = batch->test_case->operands;
    for (int i = 0; i < whole->operand_count; i++) {
        int axis = batch->axes->axes[i];
        if (axis == NO_BATCH_AXIS || !operand_has_data(&operands[i]))
            continue;
        operands[i].tensor.data = operands[i].shares == NOT_SHARED
                                      ? take_rows(&whole->operands[i].tensor, axis, batch).data
                                      : operands[operands[i].shares].tensor.data;
    }
}

static bool is_compared(const Batch *batch, int index) {
    const Operand *operand = &batch->test_case->operands[index];
    return operand->role == ROLE_OUTPUT && !operand->is_unwanted &&
           batch->axes->axes[index] != NO_BATCH_AXIS;
}

static int64_t place_of(const Tensor *tensor, int axis, int64_t scalar) {
    int64_t index[MAX_RANK];
    shape_unflatten(&tensor->shape, scalar / dtype_info(tensor->dtype)->parts, index);
    return index[axis];
}

static const char *describe_place(const JobState *job, const Batch *batch, int64_t place) {
    if (batch->size == 1)
        return "alone";
    return arena_format(job->arena, "at place %" PRId64 " of %" PRId64, place, batch->size);
}

// Runs the reference, or else the baseline. False if the case has neither.
static bool run_standard(JobState *job, const ImplState *impl, Case *test_case, Arena *arena,
                         KernelRun *run) {
    Case *usual = job->test_case;
    if (test_case->problem.op->forward) {
        *run = call_reference(test_case, &impl->settings.precision, impl_timeout(job, impl), arena);
    } else if (job->baseline && job->baseline->implementation != impl->implementation &&
               !has_check_function(job)) {
        job->test_case = test_case;
        *run = call_kernel(job, job->baseline, 1, arena);
        job->test_case = usual;
    } else {
        return false;
    }
    return true;
}

// The first scalar that differs by more than rounding could explain, or -1. A baseline may compute
// in the output's own type, or in f32.
static int64_t find_dependence(const Tensor *among, const Tensor *apart, Dtype dtype) {
    double largest = 0, share = dtype_roundoff(dtype) ? fmax(8 * dtype_roundoff(dtype), 1e-4) : 0;
    for (int64_t i = 0; i < tensor_scalars(among); i++)
        if (isfinite(tensor_get(among, i)))
            largest = fmax(largest, fabs(tensor_get(among, i)));
    for (int64_t i = 0; i < tensor_scalars(among); i++) {
        double a = tensor_get(among, i), b = tensor_get(apart, i);
        if (isnan(a) != isnan(b) || fabs(a - b) > share * largest)
            return i;
    }
    return -1;
}

// A kernel that passes both tests shows that the rows are independent. So only a failure asks
// whether the operator itself is to blame. Gives a pass if it is not.
static TrialVerdict verdict_on_operator(JobState *job, const ImplState *impl, Batch *batch) {
    const Problem *problem = &job->test_case->problem;
    const char *standard = problem->op->forward ? "reference" : "baseline";
    KernelRun whole, part;
    if (!run_standard(job, impl, job->test_case, &batch->arena, &whole) || !whole.outputs)
        return VERDICT_PASS;
    run_standard(job, impl, batch->test_case, &batch->arena, &part);
    if (!part.outputs)
        return make_verdict(job, REASON_BAD_EXPECTATION,
                            "\"batch_invariant\" cannot hold: the %s gives no result for a batch "
                            "of %" PRId64 " with these axes: %s",
                            standard, batch->size, part.reply.message ? part.reply.message : "");
    for (int i = 0; i < job->test_case->operand_count; i++) {
        const Operand *output = &job->test_case->operands[i];
        if (!is_compared(batch, i))
            continue;
        Tensor among = take_rows(&whole.outputs[output->slot], batch->axes->axes[i], batch);
        const Tensor *apart = &part.outputs[output->slot];
        int64_t scalar = find_dependence(&among, apart, output->tensor.dtype);
        if (scalar < 0)
            continue;
        int64_t place = place_of(apart, batch->axes->axes[i], scalar);
        return make_verdict(job, REASON_BAD_EXPECTATION,
                            "\"batch_invariant\" cannot hold: the rows of %s are not independent "
                            "along these axes\nby the %s itself, an element in row %" PRId64
                            " of %s is %g in the case's batch of %" PRId64 ", and %g %s",
                            problem->op->name, standard, batch->rows[place], apart->name,
                            tensor_get(&among, scalar), batch->axes->rows,
                            tensor_get(apart, scalar), describe_place(job, batch, place));
    }
    return VERDICT_PASS;
}

static uint64_t bits_of(const Tensor *tensor, int64_t scalar) {
    size_t size = (size_t)dtype_info(dtype_info(tensor->dtype)->scalar)->size;
    uint64_t bits = 0;
    memcpy(&bits, (const char *)tensor->data + (size_t)scalar * size, size);
    return bits;
}

static void add_value(const Tensor *tensor, int64_t scalar, const char *where, Text *text) {
    const DtypeInfo *info = dtype_info(dtype_info(tensor->dtype)->scalar);
    int digits = info->precision ? info->precision * 3 / 10 + 2 : 20;
    text_format(text, "\n  %-24s %.*g (0x%0*" PRIx64 ")", where, digits, tensor_get(tensor, scalar),
                2 * info->size, bits_of(tensor, scalar));
}

// Tells of the first row that differs, and of its element that is farthest off.
static TrialVerdict verdict_on_bits(const JobState *job, const Batch *batch, int axis,
                                    const Tensor *among, const Tensor *apart) {
    if (!tensor_bytes(among) || memcmp(among->data, apart->data, tensor_bytes(among)) == 0)
        return VERDICT_PASS;
    int64_t place = -1, differing = 0, worst = 0;
    double farthest = -1;
    for (int64_t i = 0; i < tensor_scalars(among); i++) {
        if (bits_of(among, i) == bits_of(apart, i))
            continue;
        place = place < 0 ? place_of(among, axis, i) : place;
        if (place_of(among, axis, i) != place)
            continue;
        differing++;
        double a = tensor_get(among, i), b = tensor_get(apart, i);
        double steps = fabs(a - b) / dtype_spacing(among->dtype, fmin(fabs(a), fabs(b)));
        steps = isnan(steps) ? (isnan(a) && isnan(b) ? 0 : INFINITY) : steps;
        worst = steps > farthest ? i : worst;
        farthest = fmax(farthest, steps);
    }
    Shape index = {among->shape.rank};
    shape_unflatten(&among->shape, worst / dtype_info(among->dtype)->parts, index.sizes);
    index.sizes[axis] = batch->rows[place];
    const char *where = describe_place(job, batch, place);
    Text text = {0};
    text_format(&text,
                "%s: row %" PRId64 " has other bits %s than in the case's batch of %" PRId64
                "\n%" PRId64 " of its %" PRId64 " values differ, by up to %.3g ulp, at %s",
                among->name, batch->rows[place], where, batch->axes->rows, differing,
                tensor_scalars(among) / batch->size, farthest, shape_text(&index).text);
    add_value(among, worst, "in the case's batch", &text);
    add_value(apart, worst, where, &text);
    return (TrialVerdict){REASON_NONDETERMINISTIC, text_finish(&text, job->arena), NAN};
}

static TrialVerdict run_batch(JobState *job, ImplState *impl, Batch *batch) {
    Case *whole = job->test_case;
    const char *invalid = case_fault(batch->test_case, &batch->arena);
    if (invalid)
        return make_verdict(job, REASON_BAD_EXPECTATION,
                            "\"batch_invariant\" cannot hold: the data of a batch of %" PRId64
                            " are invalid: %s",
                            batch->size, invalid);
    job->test_case = batch->test_case;
    KernelRun run = run_and_count(job, impl, 1, &batch->arena);
    TrialVerdict verdict = verdict_on_run(job, impl, &run);
    job->test_case = whole;
    if (verdict.reason)
        verdict.message = arena_format(job->arena, "with a batch of %" PRId64 ": %s", batch->size,
                                       verdict.message);
    for (int i = 0; !verdict.reason && i < whole->operand_count; i++) {
        int slot = whole->operands[i].slot, axis = batch->axes->axes[i];
        if (!is_compared(batch, i))
            continue;
        Tensor among = take_rows(&impl->run.outputs[slot], axis, batch);
        verdict = verdict_on_bits(job, batch, axis, &among, &run.outputs[slot]);
    }
    if (!status_is_failure(reason_status(verdict.reason)))
        return verdict;
    impl->run.printed = arena_string(job->trial_arena, run.printed);
    impl->run.reply.trace = arena_string(job->trial_arena, run.reply.trace);
    TrialVerdict of_operator = verdict_on_operator(job, impl, batch);
    return of_operator.reason ? of_operator : verdict;
}

// Tries the rows from number `first` of an order that the size and the seed settle. A batch that is
// larger than the case goes through them again, and none of its rows keeps its place.
static TrialVerdict try_batch(JobState *job, ImplState *impl, int64_t size, int64_t first) {
    Batch batch = {impl->settings.expect.batch, size};
    int64_t rows = batch.axes->rows;
    uint64_t key = scramble(job->data.seed + (uint64_t)size);
    batch.rows = ARENA_NEW(&batch.arena, int64_t, size);
    for (int64_t place = 0; place < size; place++)
        batch.rows[place] = size == 1 ? first : shuffled(key, (place + first) % rows, rows);
    for (int64_t place = 0; size > 1 && place < MIN(size, rows); place++) {
        if (batch.rows[place] != place)
            continue;
        int64_t *other = &batch.rows[(place + 1) % size];
        batch.rows[place] = *other;
        *other = place;
    }
    fill_batch(job->test_case, &batch);
    TrialVerdict verdict = run_batch(job, impl, &batch);
    arena_free(&batch.arena);
    return verdict;
}

// A kernel whose bits vary anyway would be told to look for the cause in the wrong place.
static void add_whether_repeatable(JobState *job, ImplState *impl) {
    Arena arena = {0};
    Text difference = {0};
    KernelRun again = run_and_count(job, impl, 2, &arena);
    for (int i = 0; again.outputs && i < job->test_case->problem.out_count; i++)
        if (again.outputs[i].data)
            describe_difference(&impl->run.outputs[i], &again.outputs[i], &difference);
    if (difference.length)
        verdict_add_line(job, &impl->verdict, "its bits also vary between runs of one batch");
    text_free(&difference);
    arena_free(&arena);
}

// Of a row, in the compared outputs that are narrower than f32.
static int64_t count_narrow_values(const Case *test_case, const BatchAxes *batch) {
    int64_t count = 0;
    for (int i = 0; i < test_case->operand_count; i++) {
        const Operand *operand = &test_case->operands[i];
        int precision = dtype_info(operand->tensor.dtype)->precision;
        if (operand->role == ROLE_OUTPUT && !operand->is_unwanted &&
            batch->axes[i] != NO_BATCH_AXIS && precision && precision < FLT_MANT_DIG)
            count += tensor_count(&operand->tensor) / batch->rows;
    }
    return count;
}

int batch_rounds(const JobState *job, const ImplState *impl) {
    const BatchAxes *batch = impl->settings.expect.batch;
    const Case *test_case = job->test_case;
    if (!batch || implementation_is_reference(impl->implementation) ||
        !inputs_can_be_redrawn(test_case, test_case->problem.op->forward || job->is_measured))
        return 0;
    int64_t values = count_narrow_values(test_case, batch) * MIN(batch->rows, NARROW_ROWS_ALONE);
    return values ? (int)MIN(MOST_ROUNDS, (VALUES_WANTED - 1) / values) : 0;
}

static int64_t count_tries(const JobState *job, const BatchAxes *batch, int index) {
    int round = job->data.batch_round;
    if (batch->sizes[index] > 1)
        return !round || (index + round) % ROUND_SIZE_STEP == 0;
    return MIN(batch->rows,
               count_narrow_values(job->test_case, batch) ? NARROW_ROWS_ALONE : ROWS_ALONE);
}

void check_batch_invariance(JobState *job, ImplState *impl) {
    const BatchAxes *batch = impl->settings.expect.batch;
    if (!batch || !data_set_is_own(&job->data) || job->data.is_again || job->warm_up ||
        reason_status(impl->verdict.reason) != STATUS_PASS || !impl->run.outputs ||
        implementation_is_reference(impl->implementation))
        return;
    const char *declined = NULL;
    for (const int64_t *size = batch->sizes; size < batch->sizes + batch->size_count; size++) {
        int64_t tries = count_tries(job, batch, (int)(size - batch->sizes));
        for (int64_t i = 0; i < tries; i++) {
            TrialVerdict verdict =
                try_batch(job, impl, *size, i * (batch->rows - 1) / MAX(tries - 1, 1));
            if (verdict.reason == REASON_UNSUPPORTED && *size <= batch->rows) {
                declined = declined ? declined : verdict.message;
            } else if (verdict.reason == REASON_UNSUPPORTED && !impl->not_run) {
                impl->not_run = arena_format(job->arena, "not run %s", verdict.message);
            } else if (verdict.reason && verdict.reason != REASON_UNSUPPORTED) {
                impl->verdict = verdict;
                if (verdict.reason == REASON_NONDETERMINISTIC)
                    add_whether_repeatable(job, impl);
                return;
            }
        }
    }
    if (declined)
        impl->verdict = make_verdict(
            job, REASON_UNSUPPORTED,
            "batch invariance cannot be checked, as it declines the case %s", declined);
}
