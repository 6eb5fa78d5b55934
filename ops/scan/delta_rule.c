// Each value head of each sequence is a scan of its own. The exact results come from the
// recurrence. Most runs with errors take it in chunks, as fast kernels do, since those round the
// operands of matrix products that the recurrence does not have.
#include "operator/arrays.h"
#include "operator/evaluator.h"
#include "operator/gemm.h"
#include "operator/indices.h"
#include "operator/split.h"
#include "ops/scan/errors.h"
#include "ops/scan/scan.h"

// Runs take turns at these. A token right after a chunk's end reads all through the rounded state.
enum { CHUNK = 64, SHORT_CHUNK = 16 };

typedef struct Head {
    int64_t keys, values; // K and V
    Errors errors;
    double roundings; // that a dot product costs, for each of its terms
    double *state;    // [K, V]

    // For the chunk at hand, with a row for each of its steps.
    int64_t steps;
    const double *g;
    double *q, *k, *v, *beta, *y;

    // For runs with errors.
    double *read;                      // the state as products read it
    double *decays, *scores, *inverse; // [steps, steps]
    double *scaled, *weights;          // as k
    double *updates;                   // as v: what each step writes at its key
} Head;

VECTORIZED static void add_scaled(double *restrict to, double factor, const double *from,
                                  int64_t count) {
    for (int64_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

VECTORIZED static void scale(double *to, double factor, const double *from, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        to[i] = factor * from[i];
}

static void clear(double *values, int64_t count) {
    memset(values, 0, (size_t)count * sizeof *values);
}

static void take_steps(Head *h) {
    int64_t keys = h->keys, values = h->values;
    clear(h->y, h->steps * values);
    for (int64_t t = 0; t < h->steps; t++) {
        double *change = h->v + t * values, decay = exp(h->g[t]);
        for (int64_t i = 0; i < keys; i++) {
            double *row = h->state + i * values;
            scale(row, decay, row, values);
            add_scaled(change, -h->k[t * keys + i], row, values);
        }
        for (int64_t i = 0; i < keys; i++) {
            double *row = h->state + i * values;
            add_scaled(row, h->beta[t] * h->k[t * keys + i], change, values);
            add_scaled(h->y + t * values, h->q[t * keys + i], row, values);
        }
    }
}

static void store(Head *h, double *values, int64_t count) {
    errors_store(&h->errors, h->roundings, values, count);
}

static void multiply(Reference *reference, Matrix a, Matrix b, double *c) {
    clear(c, a.rows * b.columns);
    gemm_add(reference, a, b, c);
}

// What is left at step i of what step j wrote; and of the state before the chunk.
static void find_decays(Head *h, double *from_start) {
    int64_t n = h->steps;
    clear(h->decays, n * n);
    for (int64_t i = 0; i < n; i++) {
        double decay = exp(h->g[i]);
        from_start[i] = decay * (i ? from_start[i - 1] : 1);
        if (i > 0)
            scale(h->decays + i * n, decay, h->decays + (i - 1) * n, i);
        h->decays[i * n + i] = 1;
    }
}

// The products of `rows` with the keys, each with its decay.
static void find_scores(Reference *reference, Head *h, const double *rows) {
    int64_t n = h->steps;
    multiply(reference, matrix_dense(rows, n, h->keys),
             matrix_transposed(matrix_dense(h->k, n, h->keys)), h->scores);
    for (int64_t i = 0; i < n * n; i++)
        h->scores[i] *= h->decays[i];
    store(h, h->scores, n * n);
}

// What a step writes depends on what the earlier ones wrote, by a triangular system.
static void find_updates(Reference *reference, Head *h, const double *from_start) {
    int64_t n = h->steps, keys = h->keys, values = h->values;
    find_scores(reference, h, h->k);
    clear(h->inverse, n * n);
    for (int64_t i = 0; i < n; i++) {
        h->inverse[i * n + i] = 1;
        for (int64_t j = 0; j < i; j++)
            add_scaled(h->inverse + i * n, -h->beta[i] * h->scores[i * n + j], h->inverse + j * n,
                       j + 1);
        scale(h->scaled + i * keys, -h->beta[i] * from_start[i], h->k + i * keys, keys);
        scale(h->v + i * values, h->beta[i], h->v + i * values, values);
    }
    store(h, h->inverse, n * n);
    store(h, h->scaled, n * keys);
    store(h, h->v, n * values);
    multiply(reference, matrix_dense(h->inverse, n, n), matrix_dense(h->scaled, n, keys),
             h->weights);
    multiply(reference, matrix_dense(h->inverse, n, n), matrix_dense(h->v, n, values), h->updates);
    store(h, h->weights, n * keys);
    store(h, h->updates, n * values);
    gemm_add(reference, matrix_dense(h->weights, n, keys), matrix_dense(h->read, keys, values),
             h->updates);
    store(h, h->updates, n * values);
}

static void keep_state(Head *h) {
    int64_t size = h->keys * h->values;
    errors_round(&h->errors, 2 + sqrt((double)h->steps), h->state, size);
    if (!h->errors.kept)
        return;
    for (int rounding = 0; rounding < 2; rounding++) { // after the decay, and after the sum
        Storing type = errors_keeping(&h->errors);
        for (int64_t i = 0; i < size; i++)
            h->state[i] = storing_apply(type, h->state[i]);
    }
}

// A narrow state loses the most where it is rounded at every step, and read after that.
static void take_rounded_step(Head *h) {
    take_steps(h);
    keep_state(h);
    clear(h->y, h->values);
    for (int64_t i = 0; i < h->keys; i++)
        add_scaled(h->y, h->q[i], h->state + i * h->values, h->values);
}

static void take_chunk(Reference *reference, Head *h) {
    int64_t n = h->steps, keys = h->keys, values = h->values;
    double from_start[CHUNK];
    find_decays(h, from_start);
    memcpy(h->read, h->state, (size_t)(keys * values) * sizeof *h->read);
    store(h, h->read, keys * values);
    store(h, h->q, n * keys);
    store(h, h->k, n * keys);
    find_updates(reference, h, from_start);
    Matrix updates = matrix_dense(h->updates, n, values);

    find_scores(reference, h, h->q);
    for (int64_t i = 0; i < n; i++)
        scale(h->q + i * keys, from_start[i], h->q + i * keys, keys);
    multiply(reference, matrix_dense(h->q, n, keys), matrix_dense(h->read, keys, values), h->y);
    gemm_add(reference, matrix_dense(h->scores, n, n), updates, h->y);
    errors_round(&h->errors, h->roundings, h->y, n * values);

    for (int64_t i = 0; i < n; i++)
        scale(h->scaled + i * keys, h->decays[(n - 1) * n + i], h->k + i * keys, keys);
    store(h, h->scaled, n * keys);
    scale(h->state, from_start[n - 1], h->state, keys * values);
    gemm_add(reference, matrix_transposed(matrix_dense(h->scaled, n, keys)), updates, h->state);
    keep_state(h);
}

// The rows of one value head for some tokens, from a tensor of [B, T, heads] or more axes.
static void load_rows(const Reference *reference, int slot, int64_t head, int64_t first,
                      int64_t count, double *to) {
    const Tensor *tensor = reference->in[slot];
    int64_t heads = tensor->shape.sizes[2];
    int64_t width = shape_product(&tensor->shape, 3, tensor->shape.rank);
    int64_t own = head / (reference->in[DELTA_V]->shape.sizes[2] / heads);
    for (int64_t t = 0; t < count; t++)
        dtype_load(tensor->dtype, tensor->data, ((first + t) * heads + own) * width, width,
                   to + t * width);
}

static void load_chunk(const Reference *reference, int64_t head, int64_t first, Head *h) {
    load_rows(reference, DELTA_Q, head, first, h->steps, h->q);
    load_rows(reference, DELTA_K, head, first, h->steps, h->k);
    load_rows(reference, DELTA_V, head, first, h->steps, h->v);
    load_rows(reference, DELTA_BETA, head, first, h->steps, h->beta);
    const Attr *given = opspec_find(reference->attrs, "scale");
    bool normalises = attrs_int(reference->attrs, "use_qk_l2norm_in_kernel");
    for (int64_t t = 0; normalises && t < 2 * h->steps; t++) {
        double *row = (t % 2 ? h->q : h->k) + t / 2 * h->keys;
        double factor = 1 / sqrt(array_dot(row, row, h->keys) + 1e-6);
        errors_round(&h->errors, h->roundings / 2, &factor, 1);
        scale(row, factor, row, h->keys);
    }
    scale(h->q, given ? given->reals[0] : 1 / sqrt((double)h->keys), h->q, h->steps * h->keys);
}

static Head head_new(Reference *reference) {
    int64_t keys = reference->in[DELTA_K]->shape.sizes[3];
    int64_t values = reference->in[DELTA_V]->shape.sizes[3];
    Head h = {keys, values, .roundings = 2 + sqrt((double)MAX(keys, CHUNK))};
    const struct {
        double **array;
        int64_t rows, columns;
    } arrays[] = {
        {&h.state, keys, values},  {&h.read, keys, values},   {&h.q, CHUNK, keys},
        {&h.k, CHUNK, keys},       {&h.scaled, CHUNK, keys},  {&h.weights, CHUNK, keys},
        {&h.v, CHUNK, values},     {&h.y, CHUNK, values},     {&h.updates, CHUNK, values},
        {&h.decays, CHUNK, CHUNK}, {&h.scores, CHUNK, CHUNK}, {&h.inverse, CHUNK, CHUNK},
        {&h.beta, CHUNK, 1},
    };
    for (size_t i = 0; i < LENGTH(arrays); i++)
        *arrays[i].array =
            REFERENCE_SCRATCH(reference, double, (arrays[i].rows * arrays[i].columns));
    return h;
}

// The token at which a sequence starts, counted through the batch.
static int64_t sequence_start(const Reference *reference, int64_t sequence) {
    const Tensor *offsets = reference->in[DELTA_OFFSETS];
    return offsets ? index_at(offsets, sequence)
                   : sequence * reference->in[DELTA_V]->shape.sizes[1];
}

// A state that is rounded at each step keeps errors that a chunk never makes, which show where keys
// repeat. Operands that are stored in a narrow type lose far more, unless the state is narrow too.
static bool goes_step_by_step(const Errors *errors) {
    return errors->kept ? errors->run % 2 : !errors->stored && errors->run % 4 == 3;
}

static void scan_heads(Reference *reference, Part part, const void *context) {
    (void)context;
    const Problem *problem = reference->problem;
    const Tensor *initial = reference->in[DELTA_STATE];
    const int64_t *sizes = reference->in[DELTA_V]->shape.sizes, heads = sizes[2];
    Dtype types = problem->stands_for
                      ? problem->stands_for
                      : reference->in[DELTA_K]->dtype | reference->in[DELTA_V]->dtype;
    Head h = head_new(reference);
    double *g = REFERENCE_SCRATCH(reference, double, 2 * sizes[1] + 1), *g_sizes = g + sizes[1];
    int64_t size = h.keys * h.values;
    for (int64_t number = part.first; number < part.end; number++) {
        int64_t head = number % heads, first = sequence_start(reference, number / heads);
        int64_t length = sequence_start(reference, number / heads + 1) - first;
        h.errors = errors_for(reference, number, types & OPSPEC_BF16 ? OPSPEC_BF16 : types);
        clear(h.state, size);
        if (initial)
            dtype_load(initial->dtype, initial->data, number * size, size, h.state);
        load_rows(reference, DELTA_G, head, first, length, g);
        running_sizes(g, length, g_sizes);
        errors_in_exponents(&h.errors, 1, g_sizes, g, length);
        int64_t chunk = goes_step_by_step(&h.errors) ? 1
                        : problem->run / 2 % 2       ? SHORT_CHUNK
                                                     : CHUNK;
        for (int64_t done = 0; done < length; done += chunk) {
            h.steps = MIN(length - done, chunk);
            h.g = g + done;
            if (reference_expired(reference, h.steps * size))
                return;
            load_chunk(reference, head, first + done, &h);
            if (chunk == 1)
                take_rounded_step(&h);
            else if (problem->run)
                take_chunk(reference, &h);
            else
                take_steps(&h);
            for (int64_t t = 0; t < h.steps; t++)
                reference_emit(reference,
                               (Tile){OUT_Y, ((first + done + t) * heads + head) * h.values,
                                      h.values, h.y + t * h.values});
        }
        reference_emit(reference, (Tile){OUT_STATE, number * size, size, h.state});
    }
}

void delta_rule_reference(Reference *reference) {
    const Shape *state = &reference->out[OUT_STATE]->shape;
    const Shape *v = &reference->in[DELTA_V]->shape;
    double steps = (double)shape_product(v, 0, 2) / (double)state->sizes[0] + 1;
    reference_split(reference, shape_product(state, 0, 2),
                    (int64_t)lesser(steps * (double)shape_product(state, 2, 4), 0x1p40), scan_heads,
                    NULL);
}

double delta_rule_scratch(const Problem *problem, int threads) {
    const int64_t *v = problem->in[DELTA_V]->shape.sizes;
    double keys = (double)problem->in[DELTA_K]->shape.sizes[3], values = (double)v[3];
    double head = 2 * keys * values + CHUNK * (4 * keys + 3 * values) + 2 * (double)v[1];
    return evaluation_memory(problem) + sizeof(double) * head * threads;
}
