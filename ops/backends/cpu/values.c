// Moving values between a kernel's tensors and row-major cells, and element-wise work on those.
#include "ops/backends/cpu/job.h"

Shape cpu_shape(const opspec_tensor *tensor) {
    Shape shape = {.rank = tensor->rank};
    memcpy(shape.sizes, tensor->shape, sizeof shape.sizes[0] * (size_t)tensor->rank);
    return shape;
}

Values cpu_zeros(Job *job, const Values *like, Shape shape) {
    Values zeros = {.shape = shape, .integer_type = like->integer_type, .parts = like->parts};
    zeros.cells = ARENA_NEW(&job->arena, Cell, cpu_cell_count(&zeros));
    return zeros;
}

// Where in `tensor` each element of `shape`, which is not empty, lies after broadcasting.
static const int64_t *offsets_of(Job *job, const opspec_tensor *tensor, const Shape *shape) {
    int64_t *offsets = ARENA_NEW(&job->arena, int64_t, shape_count(shape));
    int64_t known = 1;
    for (int axis = shape->rank - 1, own = tensor->rank - 1; axis >= 0; axis--, own--) {
        bool stretched = own < 0 || tensor->shape[own] == 1;
        for (int64_t index = 1; index < shape->sizes[axis]; index++) {
            int64_t shift = stretched ? 0 : opspec_axis_offset(tensor, own, index);
            for (int64_t i = 0; i < known; i++)
                offsets[index * known + i] = offsets[i] + shift;
        }
        known *= shape->sizes[axis];
    }
    return offsets;
}

static bool is_row_major(const opspec_tensor *tensor) {
    int64_t stride = 1;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        if (tensor->shape[axis] != 1 && tensor->strides[axis] != stride)
            return false;
        stride *= tensor->shape[axis];
    }
    return tensor->block_count == 0;
}

static const void *gather(Job *job, const opspec_tensor *tensor, const Shape *shape) {
    int64_t count = shape_count(shape), size = dtype_info(tensor->dtype)->size;
    if (count == tensor->count && is_row_major(tensor))
        return tensor->data;
    const int64_t *offsets = offsets_of(job, tensor, shape);
    char *packed = arena_bulk(&job->arena, (size_t)(count * size));
    for (int64_t i = 0; i < count; i++)
        memcpy(packed + i * size, (const char *)tensor->data + offsets[i] * size, (size_t)size);
    return packed;
}

Values cpu_read_as(Job *job, const opspec_tensor *tensor, Shape shape) {
    Values values = {.shape = shape,
                     .integer_type = tensor->dtype & (DTYPES_INTEGER | OPSPEC_BOOL),
                     .parts = dtype_info(tensor->dtype)->parts};
    int64_t count = cpu_cell_count(&values);
    values.cells = arena_bulk(&job->arena, (size_t)count * sizeof(Cell));
    if (count == 0)
        return values;
    const void *packed = gather(job, tensor, &shape);
    if (values.integer_type)
        dtype_load_integers(tensor->dtype, packed, 0, count, &values.cells->integer);
    else
        dtype_load(tensor->dtype, packed, 0, count, &values.cells->real);
    return values;
}

Values cpu_read(Job *job, const opspec_tensor *tensor) {
    return cpu_read_as(job, tensor, cpu_shape(tensor));
}

Values cpu_read_reals(Job *job, const opspec_tensor *tensor) {
    Values values = cpu_read(job, tensor);
    cpu_to_reals(&values);
    return values;
}

void cpu_store(Job *job, Values values, const opspec_tensor *tensor) {
    int64_t count = cpu_cell_count(&values), size = dtype_info(tensor->dtype)->size;
    if (count == 0)
        return;
    cpu_convert(&values, tensor->dtype);
    bool direct = is_row_major(tensor);
    char *packed = direct ? tensor->data : arena_bulk(&job->arena, (size_t)(tensor->count * size));
    if (values.integer_type)
        dtype_store_integers(tensor->dtype, packed, 0, count, &values.cells->integer);
    else
        dtype_store(tensor->dtype, packed, 0, count, &values.cells->real);
    if (direct)
        return;
    const int64_t *offsets = offsets_of(job, tensor, &values.shape);
    for (int64_t i = 0; i < tensor->count; i++)
        memcpy((char *)tensor->data + offsets[i] * size, packed + i * size, (size_t)size);
}

void cpu_to_reals(Values *values) {
    if (!values->integer_type)
        return;
    for (int64_t i = 0, count = cpu_cell_count(values); i < count; i++) {
        int64_t bits = values->cells[i].integer;
        values->cells[i].real =
            values->integer_type == OPSPEC_U64 ? (double)(uint64_t)bits : (double)bits;
    }
    values->integer_type = 0;
}

static int64_t saturate(int64_t bits, Dtype from, Dtype to) {
    bool is_signed = to & DTYPES_SIGNED;
    uint64_t highest = UINT64_MAX >> (64 - 8 * dtype_info(to)->size + is_signed);
    if ((from & DTYPES_SIGNED) && bits < 0)
        return is_signed ? MAX(bits, -(int64_t)highest - 1) : 0;
    return (int64_t)MIN((uint64_t)bits, highest);
}

void cpu_convert(Values *values, Dtype dtype) {
    if (!values->integer_type || values->integer_type == dtype)
        return;
    if (!(dtype & DTYPES_INTEGER)) {
        cpu_to_reals(values);
        return;
    }
    for (int64_t i = 0, count = cpu_cell_count(values); i < count; i++)
        values->cells[i].integer = saturate(values->cells[i].integer, values->integer_type, dtype);
    values->integer_type = dtype;
}

Dtype cpu_type_of_sums(Job *job) {
    if (job->types & ~(Dtype)(DTYPES_INTEGER | OPSPEC_BOOL))
        return OPSPEC_F64;
    if (__builtin_popcount(job->types) == 1)
        return job->types;
    if ((job->types & OPSPEC_U64) && (job->types & DTYPES_SIGNED))
        job->lack = "no type holds sums of u64 and signed integers";
    return job->types & OPSPEC_U64 ? OPSPEC_U64 : OPSPEC_I64;
}

static int64_t wrap(Dtype dtype, uint64_t bits) {
    int spare = 64 - 8 * dtype_info(dtype)->size;
    bits <<= spare;
    return dtype & DTYPES_SIGNED ? (int64_t)bits >> spare : (int64_t)(bits >> spare);
}

void cpu_add_values(Job *job, Values *sum, Values term) {
    Dtype dtype = sum->integer_type && term.integer_type ? cpu_type_of_sums(job) : OPSPEC_F64;
    cpu_convert(sum, dtype);
    cpu_convert(&term, dtype);
    for (int64_t i = 0, count = cpu_cell_count(sum); i < count; i++) {
        Cell *cell = &sum->cells[i];
        if (sum->integer_type)
            cell->integer =
                wrap(sum->integer_type, (uint64_t)cell->integer + (uint64_t)term.cells[i].integer);
        else
            cell->real = cpu_add(job, cell->real, term.cells[i].real);
    }
}

void cpu_relu_values(Values *values) {
    for (int64_t i = 0, count = cpu_cell_count(values); i < count; i++) {
        Cell *cell = &values->cells[i];
        if (values->integer_type & DTYPES_SIGNED)
            cell->integer = MAX(cell->integer, 0);
        else if (!values->integer_type && cell->real < 0)
            cell->real = 0;
    }
}

Values cpu_unbroadcast(Job *job, const Values *values, Shape shape) {
    Values sums = cpu_zeros(job, values, shape);
    int64_t count = shape_count(&values->shape);
    if (count == 0)
        return sums;
    opspec_tensor dense = {.rank = shape.rank};
    for (int axis = 0; axis < shape.rank; axis++) {
        dense.shape[axis] = shape.sizes[axis];
        dense.strides[axis] = shape_product(&shape, axis + 1, shape.rank);
    }
    const int64_t *offsets = offsets_of(job, &dense, &values->shape);
    for (int64_t i = 0; i < count; i++) {
        Cell *sum = &sums.cells[offsets[i]];
        sum->real = cpu_add(job, sum->real, values->cells[i].real);
    }
    return sums;
}
