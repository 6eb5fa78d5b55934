#include "operator/gradient.h"
#include "operator/product.h"
#include "operator/scratch.h"
#include "operator/split.h"
#include "operator/terms.h"
#include "ops/gemm/gemm.h"

enum { A, B, C, BAND_ROWS = 256 };

static bool is_turned(const Reference *reference, int slot) {
    return attrs_int(reference->attrs, slot == A ? "transA" : "transB");
}

static Matrix turned_if(bool turns, Matrix matrix) {
    return turns ? matrix_transposed(matrix) : matrix;
}

static Matrix load(Reference *reference, const Tensor *tensor) {
    double *values = REFERENCE_SCRATCH(reference, double, tensor_count(tensor) + 1);
    dtype_load(tensor->dtype, tensor->data, 0, tensor_count(tensor), values);
    return matrix_dense(values, tensor->shape.sizes[0], tensor->shape.sizes[1]);
}

static Matrix load_factor(Reference *reference, int slot) {
    return turned_if(is_turned(reference, slot), load(reference, reference->in[slot]));
}

// The output alpha * left * right, plus beta * `addend` if there is one.
typedef struct Multiplication {
    int output;
    Matrix left, right;
    const Tensor *addend;
    bool is_exact;
} Multiplication;

static void multiply_bands(Reference *reference, Part bands, const void *context) {
    const Multiplication *m = context;
    double alpha = attrs_real(reference->attrs, "alpha");
    double beta = attrs_real(reference->attrs, "beta");
    int64_t rows = MIN(m->left.rows, bands.end * BAND_ROWS), columns = m->right.columns;
    const Tensor *addend = m->addend;
    Broadcast c = addend ? broadcast_to(addend, &reference->out[m->output]->shape) : (Broadcast){0};
    double *addends = REFERENCE_SCRATCH(reference, double, columns);
    Product band = product_new(reference, MIN(rows, BAND_ROWS), columns, 1);
    for (int64_t row = bands.first * BAND_ROWS;
         row < rows && !reference_expired(reference, columns); row++) {
        if (row % BAND_ROWS == 0) {
            product_clear(&band, MIN(rows - row, BAND_ROWS));
            product_add(reference, &band, matrix_rows(m->left, row, band.rows), m->right);
        }
        if (addend)
            broadcast_load(&c, row * columns, columns, addends);
        for (int64_t j = 0; j < columns; j++) {
            Sum sum = {0}, term = {0};
            sum_add_scaled(&reference->model, &sum,
                           product_sum(&band, row % BAND_ROWS * columns + j), alpha);
            if (addend) {
                sum_add(&term, addends[j]);
                sum_add_scaled(&reference->model, &sum, term, beta);
            }
            product_put(reference, m->output, row * columns + j, &sum, m->is_exact);
        }
    }
}

static void multiply(Reference *reference, Multiplication m) {
    reference_split(reference, DIVIDE_UP(m.left.rows, BAND_ROWS),
                    product_cost(BAND_ROWS, m.left.columns, m.right.columns), multiply_bands, &m);
}

static void list_terms(Terms *terms, Reference *reference, int64_t group) {
    (void)group;
    const Shape *y = &reference->out[0]->shape;
    bool turns_a = is_turned(reference, A), turns_b = is_turned(reference, B);
    int64_t rows = y->sizes[0], columns = y->sizes[1];
    int64_t depth = reference->in[A]->shape.sizes[!turns_a], strides[MAX_RANK];
    if (reference->in[C])
        shape_broadcast_strides(&reference->in[C]->shape, y, strides);
    for (int64_t to = 0; to < rows * columns && !reference_expired(reference, depth); to++) {
        int64_t i = to / columns, j = to % columns;
        for (int64_t k = 0; k < depth; k++)
            terms_add_product(terms, to, turns_a ? k * rows + i : i * depth + k,
                              turns_b ? j * depth + k : k * columns + j);
        if (reference->in[C])
            terms_add(terms, to, 1, C, i * strides[0] + j * strides[1]);
    }
}

void gemm_forward(Reference *reference) {
    const Tensor *c = reference->in[C];
    bool scales = attrs_real(reference->attrs, "alpha") != 1 ||
                  (c && attrs_real(reference->attrs, "beta") != 1);
    bool is_exact = !scales && product_is_exact(reference->in[A], reference->in[B], c);
    Dtype type = scales || is_exact ? 0 : reference_integer_type(reference);
    if (type)
        terms_run(reference, &(TermsRule){list_terms, 1, .integer_type = type});
    else
        multiply(reference, (Multiplication){0, load_factor(reference, A),
                                             load_factor(reference, B), c, is_exact});
}

static void addend_gradient(Reference *reference, const double *dy) {
    double beta = attrs_real(reference->attrs, "beta"), value[TILE_SIZE], bound[TILE_SIZE];
    const Model *model = &reference->model;
    double error = beta == 1 ? 0 : SCALING_ROUNDINGS * model->unit + model->declared.intermediates;
    int64_t total = tensor_count(reference->dy[0]);
    Gradient gradient = gradient_begin(reference, C);
    for (int64_t first = 0; first < total; first += TILE_SIZE) {
        int64_t count = MIN(total - first, TILE_SIZE);
        for (int64_t i = 0; i < count; i++) {
            value[i] = beta * dy[first + i];
            bound[i] = beta == 0 && isnan(value[i]) ? UNKNOWN : error * fabs(value[i]);
        }
        gradient_add(reference, &gradient, (Tile){C, first, count, value, bound, bound});
    }
    gradient_end(reference, &gradient);
}

// A factor that is stored transposed has the transposed gradient.
static void factor_gradient(Reference *reference, int slot, Matrix left, Matrix right) {
    if (!reference->out[slot] || tensor_count(reference->out[slot]) == 0)
        return;
    bool turns = is_turned(reference, slot);
    multiply(reference, (Multiplication){slot, turned_if(turns, turns ? right : left),
                                         turned_if(turns, turns ? left : right)});
}

void gemm_backward(Reference *reference) {
    if (tensor_count(reference->dy[0]) == 0) {
        reference_emit_all_zeros(reference);
        return;
    }
    Matrix dy = load(reference, reference->dy[0]);
    factor_gradient(reference, A, dy, matrix_transposed(load_factor(reference, B)));
    factor_gradient(reference, B, matrix_transposed(load_factor(reference, A)), dy);
    if (reference->in[C] && reference->out[C])
        addend_gradient(reference, dy.data);
}

double gemm_scratch(const Problem *problem, int threads) {
    const Shape *y = &problem_result(problem)->shape;
    double factors =
        scratch_scalars(problem->in, B + 1) + scratch_scalars(problem->dy, problem->dy_count);
    if (dtype_is_whole(problem->in[A]->dtype))
        factors += scratch_scalars(problem->out, 1);
    double widest = 0, tallest = 0;
    for (int i = 0; i < MIN(problem->out_count, B + 1); i++) {
        const int64_t *sizes = (problem->out[i] ? &problem->out[i]->shape : y)->sizes;
        tallest = MAX(tallest, (double)sizes[0]);
        widest = MAX(widest, (double)sizes[1]);
    }
    double bands = 3 * MIN(tallest, (double)BAND_ROWS * threads) * widest;
    return sizeof(double) * (factors + bands);
}
