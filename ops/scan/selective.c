// Each channel of each sample is a scan of its own. Its N states are taken one after another, each
// along the whole sequence.
#include "operator/arrays.h"
#include "operator/evaluator.h"
#include "operator/split.h"
#include "ops/scan/errors.h"
#include "ops/scan/scan.h"

enum { ROWS = 8 };

typedef struct Channel {
    int64_t sample, channel, number; // that counts the channels of all samples
    int64_t length, states;
    Errors errors;

    // ROWS arrays with one element a step.
    double *u, *steps, *sizes, *exponents, *decays, *h, *row, *y;
} Channel;

static void load_row(const Tensor *tensor, int64_t row, int64_t length, double *values) {
    dtype_load(tensor->dtype, tensor->data, row * length, length, values);
}

// Puts what B or C has for one state into the channel's `row`.
static void load_weights(const Reference *reference, int slot, int64_t state, Channel *c) {
    const Tensor *tensor = reference->in[slot];
    if (tensor->shape.rank == 2) {
        double weight = tensor_get(tensor, c->channel * c->states + state);
        for (int64_t t = 0; t < c->length; t++)
            c->row[t] = weight;
        return;
    }
    int64_t groups = tensor->shape.rank == 4 ? tensor->shape.sizes[1] : 1;
    int64_t group = c->channel / (reference->in[SCAN_U]->shape.sizes[1] / groups);
    load_row(tensor, (c->sample * groups + group) * c->states + state, c->length, c->row);
}

static void find_steps(const Reference *reference, Channel *c) {
    const Tensor *bias = reference->in[SCAN_BIAS];
    double shift = bias ? tensor_get(bias, c->channel) : 0;
    load_row(reference->in[SCAN_DELTA], c->number, c->length, c->steps);
    for (int64_t t = 0; t < c->length; t++)
        c->steps[t] += shift;
    errors_store(&c->errors, 1, c->steps, c->length);
    if (attrs_int(reference->attrs, "delta_softplus")) {
        // As log(1 + exp(x)), a small step has the error of a number near 1.
        for (int64_t t = 0; t < c->length; t++)
            c->h[t] = c->row[t] = 1 + exp(-fabs(c->steps[t]));
        errors_round(&c->errors, 2, c->row, c->length);
        for (int64_t t = 0; t < c->length; t++) {
            double x = c->steps[t], error = c->row[t] - c->h[t];
            c->steps[t] = greater(0, x) + log1p(exp(-fabs(x))) + error;
        }
        errors_store(&c->errors, 4, c->steps, c->length);
    }
    running_sizes(c->steps, c->length, c->sizes);
}

// Turns `h` from what each step adds into the state after it, and gives the last.
static double recur(Channel *c, double state) {
    if (c->errors.run && c->errors.kept) {
        Storing type = errors_keeping(&c->errors);
        for (int64_t t = 0; t < c->length; t++) {
            double decayed = storing_apply(type, storing_apply(type, c->decays[t]) * state);
            c->h[t] = state = storing_apply(type, decayed + c->h[t]);
        }
        return state;
    }
    for (int64_t t = 0; t < c->length; t++)
        c->h[t] = state = c->decays[t] * state + c->h[t];
    return state;
}

// Adds one state's share to y, and gives its final value.
VECTORIZED static double scan_state(const Reference *reference, int64_t n, Channel *c) {
    const int64_t length = c->length;
    const Tensor *initial = reference->in[SCAN_STATE];
    double rate = tensor_get(reference->in[SCAN_A], c->channel * c->states + n);
    load_weights(reference, SCAN_B, n, c);
    for (int64_t t = 0; t < length; t++) {
        c->exponents[t] = c->steps[t] * rate;
        c->h[t] = c->steps[t] * c->u[t] * c->row[t];
    }
    errors_in_exponents(&c->errors, rate, c->sizes, c->exponents, length);
    array_exp(c->exponents, 0, length, model_is_f64(&reference->model), c->decays);
    errors_store(&c->errors, 8, c->h, length);
    double last = recur(c, initial ? tensor_get(initial, c->number * c->states + n) : 0);
    errors_round(&c->errors, length > 0 ? 4 : 0, &last, 1);

    errors_store(&c->errors, 4 + sqrt((double)c->states), c->h, length);
    load_weights(reference, SCAN_C, n, c);
    for (int64_t t = 0; t < length; t++)
        c->y[t] += c->h[t] * c->row[t];
    return last;
}

static void add_skip_and_gate(const Reference *reference, Channel *c) {
    errors_store(&c->errors, 2 + sqrt((double)c->states), c->y, c->length);
    if (reference->in[SCAN_D]) {
        double skip = tensor_get(reference->in[SCAN_D], c->channel);
        for (int64_t t = 0; t < c->length; t++)
            c->row[t] = skip * c->u[t];
        errors_store(&c->errors, 2 + sqrt((double)c->states), c->row, c->length);
        for (int64_t t = 0; t < c->length; t++)
            c->y[t] += c->row[t];
    }
    if (!reference->in[SCAN_Z])
        return;
    // A sigmoid by way of tanh has the error of a number near 1.
    load_row(reference->in[SCAN_Z], c->number, c->length, c->row);
    memcpy(c->h, c->row, (size_t)c->length * sizeof *c->h);
    errors_round(&c->errors, 8, c->h, c->length);
    for (int64_t t = 0; t < c->length; t++) {
        double z = c->row[t];
        c->row[t] = z / (1 + exp(-z)) + (is_finite(z) ? c->h[t] - z : 0);
    }
    // Mamba's own definition takes swish(z) in the type of z.
    Dtype stands_for = reference->problem->stands_for;
    Errors gate =
        errors_for(reference, ~c->number, stands_for ? stands_for : reference->in[SCAN_Z]->dtype);
    errors_store(&gate, 4, c->row, c->length);
    errors_store(&c->errors, 2, c->y, c->length);
    for (int64_t t = 0; t < c->length; t++)
        c->y[t] *= c->row[t];
}

static void scan_channels(Reference *reference, Part part, const void *context) {
    (void)context;
    const int64_t *sizes = reference->in[SCAN_U]->shape.sizes, length = sizes[2];
    Channel c = {.length = length, .states = reference->in[SCAN_A]->shape.sizes[1]};
    double **rows[ROWS] = {&c.u, &c.steps, &c.sizes, &c.exponents, &c.decays, &c.h, &c.row, &c.y};
    for (int i = 0; i < ROWS; i++)
        *rows[i] = REFERENCE_SCRATCH(reference, double, length + 1);
    for (c.number = part.first; c.number < part.end; c.number++) {
        c.sample = c.number / sizes[1];
        c.channel = c.number % sizes[1];
        c.errors = errors_for(reference, c.number, 0);
        load_row(reference->in[SCAN_U], c.number, length, c.u);
        find_steps(reference, &c);
        memset(c.y, 0, (size_t)length * sizeof *c.y);
        for (int64_t n = 0; n < c.states; n++) {
            if (reference_expired(reference, length + 16))
                return;
            double last = scan_state(reference, n, &c);
            reference_emit(reference, (Tile){OUT_STATE, c.number * c.states + n, 1, &last});
        }
        add_skip_and_gate(reference, &c);
        reference_emit(reference, (Tile){OUT_Y, c.number * length, length, c.y});
    }
}

void selective_scan_reference(Reference *reference) {
    const int64_t *sizes = reference->in[SCAN_U]->shape.sizes;
    double cost = ((double)sizes[2] + 16) * ((double)reference->in[SCAN_A]->shape.sizes[1] + 1);
    reference_split(reference, sizes[0] * sizes[1], (int64_t)lesser(cost, 0x1p40), scan_channels,
                    NULL);
}

double selective_scan_scratch(const Problem *problem, int threads) {
    double length = (double)problem->in[SCAN_U]->shape.sizes[2];
    return evaluation_memory(problem) + ROWS * sizeof(double) * length * threads;
}
