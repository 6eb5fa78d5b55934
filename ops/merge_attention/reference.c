// A softmax over two scores, with its weights kept in f32.
#include "operator/split.h"
#include "operator/sum.h"
#include "ops/merge_attention/merge_attention.h"

typedef struct Side {
    const Tensor *y;
    double lse, weight, error; // the weight's relative one
} Side;

static Estimate merge_element(Reference *reference, const Side *sides, int64_t scalar) {
    const Model *model = &reference->model;
    Sum sum = {0};
    for (const Side *side = sides; side < sides + 2; side++) {
        if (side->lse == -INFINITY)
            continue;
        double y = tensor_get(side->y, scalar), term = side->weight * y;
        double lost = lesser(side->weight, model->flush + model->stage_underflow) * fabs(y);
        // A weight that may have become 0 makes NaN of infinity, or lets a kernel skip the side.
        bool is_unknown = !is_finite(y) && side->weight < 4 * model->flush + model->stage_underflow;
        sum_add_estimate(&sum,
                         within(term, is_unknown ? UNKNOWN : side->error * fabs(term) + lost));
    }
    return sum.count ? sum_estimate(reference, &sum, 0) : exactly(0);
}

// Gives the merged lse. A kernel may weigh by exp(side - lse), or take the sides to base two first.
static Estimate weigh(const Model *model, Side *sides) {
    double peak = greater(sides[0].lse, sides[1].lse);
    if (sides[0].lse == -INFINITY && sides[1].lse == -INFINITY)
        return exactly(-INFINITY);
    double lse = peak + log(exp(sides[0].lse - peak) + exp(sides[1].lse - peak));
    double shared = model->unit * (4 * fabs(peak) + 16) + 2 * model->declared.intermediates;
    for (Side *side = sides; side < sides + 2; side++) {
        side->weight = exp(side->lse - peak) / (1 + exp(-fabs(sides[0].lse - sides[1].lse)));
        side->error = expm1(stored_exp_error(model, side->lse - peak) + shared);
    }
    return within(lse, shared + stored_exp_error(model, 1));
}

static void merge_rows(Reference *reference, Part rows, const void *context) {
    (void)context;
    Tensor *const *in = reference->in;
    int64_t size = in[Y_A]->shape.sizes[2];
    for (int64_t row = rows.first; row < rows.end && !reference_expired(reference, size + 1);
         row++) {
        Side sides[] = {{in[Y_A], tensor_get(in[LSE_A], row)},
                        {in[Y_B], tensor_get(in[LSE_B], row)}};
        Estimate lse = weigh(&reference->model, sides);
        // Some kernels take +infinity as the mark of an empty side.
        double most = reference->model.largest / 2, peak = fmax(sides[0].lse, sides[1].lse);
        bool is_unknown = peak > most || (is_finite(peak) && peak < -most);
        for (int64_t i = row * size; i < (row + 1) * size; i++) {
            Estimate y = merge_element(reference, sides, i);
            reference_put(reference, 0, i, is_unknown ? within(y.value, UNKNOWN) : y);
        }
        reference_put(reference, 1, row, is_unknown ? within(lse.value, UNKNOWN) : lse);
    }
}

void merge_attention_forward(Reference *reference) {
    reference->is_random = false; // two terms are too few for their errors to cancel
    reference_split(reference, tensor_count(reference->in[LSE_A]),
                    8 * reference->in[Y_A]->shape.sizes[2] + 8, merge_rows, NULL);
}
