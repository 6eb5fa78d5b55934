// Three kernels. `atomic` and `widened` give a thread to each product, which it adds atomically in
// the call's precision or in f64. `sorted` orders the entries, and gives a thread to each sum.
#include "ops/backends/cuda/launch.cuh"

namespace {

template <typename Real> struct Complex { Real real, imaginary; };

// The number of items at the start of a rising array that are below `limit`.
template <typename T> __device__ int64_t count_below(const T *items, int64_t count, T limit) {
    int64_t low = 0;
    while (low < count) {
        int64_t middle = low + (count - low) / 2;
        if (items[middle] < limit)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

// A sparse matrix times a dense one. Either, or the result, may be taken as its adjoint.
struct Product {
    const int32_t *a_rows, *a_columns;
    int64_t offset_count; // of a_rows in CSR; 0 in COO
    opspec_tensor values, dense;
    bool adjoint_a, adjoint_dense, adjoint_result, is_complex;
    int64_t width; // of the result, before any adjoint

    // Axis 0 is the entry's row in the result, and axis 1 is the one summed over.
    __device__ int64_t position(int64_t entry, int axis) const {
        if ((axis == 1) != adjoint_a)
            return a_columns[entry];
        if (!offset_count)
            return a_rows[entry];
        return count_below(a_rows, offset_count, (int32_t)(entry + 1)) - 1;
    }

    template <typename Real> __device__ Complex<Real> term(int64_t entry, int64_t column) const {
        int64_t k = position(entry, 1);
        Number a = load(values.dtype, values.data, entry);
        Number b = read(dense, {2, {adjoint_dense ? column : k, adjoint_dense ? k : column}});
        Real real = (Real)a.real * (Real)b.real;
        if (!is_complex)
            return {real, 0};
        Real a_imaginary = (Real)(adjoint_a ? -a.imaginary : a.imaginary);
        Real b_imaginary = (Real)(adjoint_dense ? -b.imaginary : b.imaginary);
        return {real - a_imaginary * b_imaginary,
                (Real)a.real * b_imaginary + a_imaginary * (Real)b.real};
    }

    __device__ int64_t row_of(const Index &index) const {
        return index.at[adjoint_result];
    }

    __device__ int64_t column_of(const Index &index) const {
        return index.at[!adjoint_result];
    }

    template <typename Real> __device__ Number result(Complex<Real> sum) const {
        return real_number(sum.real, adjoint_result ? -sum.imaginary : sum.imaginary);
    }
};

template <typename Real> struct Scatter {
    Product product;
    Complex<Real> *sums;

    __device__ void operator()(int64_t number) const {
        int64_t entry = number / product.width, column = number % product.width;
        Complex<Real> term = product.term<Real>(entry, column);
        Complex<Real> *sum = &sums[product.position(entry, 0) * product.width + column];
        atomicAdd(&sum->real, term.real);
        if (product.is_complex)
            atomicAdd(&sum->imaginary, term.imaginary);
    }

    __device__ Number operator()(const Index &index) const {
        return product.result(
            sums[product.row_of(index) * product.width + product.column_of(index)]);
    }
};

template <typename Real> void scatter(Job &job, const Product &product, const opspec_tensor *y) {
    Scatter<Real> work = {product, job_device<Complex<Real>>(job, y->count)};
    for_each(job, product.values.count * product.width, work);
    produce(job, y, work);
}

// A key is an entry's row above its number, so no two are equal and their order is the only one.
struct MakeKeys {
    Product product;
    uint64_t *keys;

    __device__ void operator()(int64_t entry) const {
        keys[entry] = (uint64_t)product.position(entry, 0) << 32 | (uint64_t)entry;
    }
};

// One step of a bitonic sort. The smaller key always moves down, so any count will do.
struct Exchange {
    uint64_t *keys;
    int64_t count, partner_bits;

    __device__ void operator()(int64_t low) const {
        int64_t high = low ^ partner_bits;
        if (high < low || high >= count || keys[low] < keys[high])
            return;
        uint64_t larger = keys[low];
        keys[low] = keys[high];
        keys[high] = larger;
    }
};

void sort(Job &job, uint64_t *keys, int64_t count) {
    for (int64_t half = 1; half < count; half *= 2) {
        for_each(job, count, Exchange{keys, count, 2 * half - 1});
        for (int64_t distance = half / 2; distance; distance /= 2)
            for_each(job, count, Exchange{keys, count, distance});
    }
}

template <typename Real> struct SumRow {
    Product product;
    const uint64_t *keys;

    __device__ Number operator()(const Index &index) const {
        uint64_t row = (uint64_t)product.row_of(index);
        int64_t count = product.values.count;
        Complex<Real> sum = {0, 0};
        for (int64_t i = count_below(keys, count, row << 32); i < count && keys[i] >> 32 == row;
             i++) {
            Complex<Real> term = product.term<Real>((uint32_t)keys[i], product.column_of(index));
            sum = {sum.real + term.real, sum.imaginary + term.imaginary};
        }
        return product.result(sum);
    }
};

template <typename Real> void sum_rows(Job &job, const Product &product, const opspec_tensor *y) {
    int64_t count = product.values.count;
    uint64_t *keys = job_device<uint64_t>(job, count);
    for_each(job, count, MakeKeys{product, keys});
    if (product.adjoint_a || !(product.offset_count || job.call->in[0]->sparse->sorted))
        sort(job, keys, count);
    produce(job, y, SumRow<Real>{product, keys});
}

void run_chosen_kernel(Job &job, const Product &product, const opspec_tensor *y) {
    bool single = job.arithmetic.single, deterministic = job_is_deterministic(job);
    const opspec_attr *option = opspec_find(job.call->options, "kernel");
    const char *name = option ? option->text : deterministic ? "sorted" : "widened";
    if (strcmp(name, "sorted") == 0) {
        (single ? sum_rows<float> : sum_rows<double>)(job, product, y);
    } else if (strcmp(name, "widened") == 0) {
        if (deterministic && !single)
            job_refuse(job, OPSPEC_INVALID_ARGUMENT,
                       "sparse_matmul: the widened kernel cannot be deterministic for f64 or c128");
        scatter<double>(job, product, y);
    } else if (strcmp(name, "atomic") == 0) {
        if (deterministic)
            job_refuse(job, OPSPEC_INVALID_ARGUMENT,
                       "sparse_matmul: the atomic kernel cannot be deterministic");
        (single ? scatter<float> : scatter<double>)(job, product, y);
    } else {
        job_refuse(job, OPSPEC_UNSUPPORTED, "its kernels are atomic, widened and sorted");
        return;
    }
    job_name_kernel(job, name);
}

// Going backward, db is the adjoint of a times dy, and the adjoint of that if b was one.
void multiply(Job &job, const opspec_tensor *dense, const opspec_tensor *y) {
    opspec_call *call = job.call;
    const opspec_sparse *a = call->in[0]->sparse;
    bool backward = call->backward, adjoint_b = opspec_int(call, "adjoint_b");
    bool adjoint_result = backward && adjoint_b;
    Product product = {.a_rows = (const int32_t *)a->rows->data,
                       .a_columns = (const int32_t *)a->columns->data,
                       .offset_count = a->format == OPSPEC_CSR ? a->rows->count : 0,
                       .values = *a->values,
                       .dense = job_input(job, dense),
                       .adjoint_a = (opspec_int(call, "adjoint_a") != 0) != backward,
                       .adjoint_dense = !backward && adjoint_b,
                       .adjoint_result = adjoint_result,
                       .is_complex = (job.types & DTYPES_COMPLEX) != 0,
                       .width = y->shape[!adjoint_result]};
    run_chosen_kernel(job, product, y);
}

} // namespace

CUDA_KERNEL(sparse_matmul, DTYPES_FLOAT | DTYPES_COMPLEX) {
    multiply(job, job.call->in[1], job.call->out[0]);
}

CUDA_KERNEL(sparse_matmul_backward, DTYPES_FLOAT | DTYPES_COMPLEX) {
    multiply(job, job.call->dy[0], job.call->out[1]);
}
