#include "operator/split.h"
#include "operator/sum.h"
#include "ops/rotary_embedding/rotary_embedding.h"

typedef struct Rotary {
    RotarySizes sizes;
    int64_t pairs;
    int64_t step, gap;          // from one pair to the next, and within a pair
    double *x, *dy, *cos, *sin; // of one head of one token
    Sum *turned;
    Sum *dcos, *dsin;
} Rotary;

// The row of cos and sin for head number `row` of x.
static int64_t angle_row(const Reference *reference, const RotarySizes *sizes, int64_t row) {
    const Tensor *positions = reference->in[ROTARY_POSITIONS], *cos = reference->in[ROTARY_COS];
    int64_t token =
        (reference->in[ROTARY_X]->shape.rank == 3 ? row / sizes->heads : row) % sizes->tokens;
    if ((positions ? positions : cos)->shape.sizes[0] > 1)
        token += row / (sizes->heads * sizes->tokens) * sizes->tokens;
    return positions ? (int64_t)tensor_get(positions, token) : token;
}

static void load(const Tensor *tensor, int64_t row, int64_t length, double *values) {
    dtype_load(tensor->dtype, tensor->data, row * length, length, values);
}

// The gradient of x is dy, rotated back.
static void rotate(const Rotary *rotary, const double *from, double direction) {
    for (int64_t i = 0; i < rotary->pairs; i++) {
        int64_t a = i * rotary->step, b = a + rotary->gap;
        sum_add_product(&rotary->turned[a], rotary->cos[i], from[a]);
        sum_add_product(&rotary->turned[a], -direction * rotary->sin[i], from[b]);
        sum_add_product(&rotary->turned[b], direction * rotary->sin[i], from[a]);
        sum_add_product(&rotary->turned[b], rotary->cos[i], from[b]);
    }
}

static void add_to_tables(const Rotary *rotary, int64_t angles) {
    const double *x = rotary->x, *dy = rotary->dy;
    Sum *dcos = rotary->dcos + angles * rotary->pairs,
        *dsin = rotary->dsin + angles * rotary->pairs;
    for (int64_t i = 0; i < rotary->pairs; i++) {
        int64_t a = i * rotary->step, b = a + rotary->gap;
        sum_add_product(&dcos[i], dy[a], x[a]);
        sum_add_product(&dcos[i], dy[b], x[b]);
        sum_add_product(&dsin[i], dy[b], x[a]);
        sum_add_product(&dsin[i], -dy[a], x[b]);
    }
}

static void run_row(Reference *reference, Rotary *rotary, int64_t row) {
    const RotarySizes *sizes = &rotary->sizes;
    bool backward = reference->problem->backward;
    int64_t angles = angle_row(reference, sizes, row), first = row * sizes->head_size;
    const double *from = backward ? rotary->dy : rotary->x;
    load(reference->in[ROTARY_X], row, sizes->head_size, rotary->x);
    if (backward)
        load(reference->dy[0], row, sizes->head_size, rotary->dy);
    memset(rotary->turned, 0, (size_t)sizes->rotated * sizeof *rotary->turned);
    load(reference->in[ROTARY_COS], angles, rotary->pairs, rotary->cos);
    load(reference->in[ROTARY_SIN], angles, rotary->pairs, rotary->sin);
    rotate(rotary, from, backward ? -1 : 1);
    if (backward)
        add_to_tables(rotary, angles);
    sums_emit(reference, 0, first, sizes->rotated, rotary->turned);
    for (int64_t i = sizes->rotated; i < sizes->head_size; i++)
        reference_put(reference, 0, first + i, exactly(from[i]));
}

static void run_rows(Reference *reference, Part rows, const void *context) {
    Rotary rotary = *(const Rotary *)context;
    int64_t length = rows.end ? rotary.sizes.head_size : 0;
    rotary.x = REFERENCE_SCRATCH(reference, double, 4 * length);
    rotary.dy = rotary.x + length;
    rotary.cos = rotary.dy + length;
    rotary.sin = rotary.cos + length;
    rotary.turned = REFERENCE_SCRATCH(reference, Sum, length);
    for (int64_t row = rows.first; row < rows.end && !reference_expired(reference, length); row++)
        run_row(reference, &rotary, row);
}

void rotary_reference(Reference *reference) {
    const Tensor *x = reference->in[ROTARY_X];
    Rotary rotary = {rotary_sizes(&x->shape, reference->attrs)};
    bool interleaved = attrs_int(reference->attrs, "interleaved");
    rotary.pairs = rotary.sizes.rotated / 2;
    rotary.step = interleaved ? 2 : 1;
    rotary.gap = interleaved ? 1 : rotary.pairs;

    int64_t rows = tensor_count(x) ? tensor_count(x) / rotary.sizes.head_size : 0;
    if (!reference->problem->backward) {
        reference_split(reference, rows, rotary.sizes.head_size, run_rows, &rotary);
        return;
    }
    // Any row may add to any row of the tables.
    int64_t angles = tensor_count(reference->in[ROTARY_COS]);
    rotary.dcos = ARENA_NEW(reference->arena, Sum, 2 * angles);
    rotary.dsin = rotary.dcos + angles;
    run_rows(reference, (Part){.end = rows}, &rotary);
    if (reference->has_expired)
        return;
    sums_emit(reference, ROTARY_COS, 0, angles, rotary.dcos);
    sums_emit(reference, ROTARY_SIN, 0, angles, rotary.dsin);
}

double rotary_scratch(const Problem *problem, int threads) {
    (void)threads;
    double angles = problem->backward ? (double)tensor_count(problem->in[ROTARY_COS]) : 0;
    return 2 * sizeof(Sum) * angles;
}
