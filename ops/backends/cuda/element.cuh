// Reading and writing one element of a tensor in any layout, on the device. A kernel gets copies
// of the call's opspec_tensors, of whose pointers only `data` is valid there.
#pragma once

#include "ops/backends/cuda/number.cuh"

struct Index {
    int rank;
    int64_t at[OPSPEC_MAX_RANK];
};

// The position of the row-major element number `flat`.
OUT_OF_LINE Index index_in(const opspec_tensor &tensor, int64_t flat) {
    Index index = {tensor.rank, {}};
    for (int axis = tensor.rank - 1; axis >= 0 && flat; axis--) {
        index.at[axis] = flat % tensor.shape[axis];
        flat /= tensor.shape[axis];
    }
    return index;
}

// Broadcasts the tensor to whatever shape the index is of.
OUT_OF_LINE int64_t offset_of(const opspec_tensor &tensor, const Index &index) {
    int64_t offset = 0;
    for (int axis = tensor.rank - 1, own = index.rank - 1; axis >= 0 && own >= 0; axis--, own--)
        if (tensor.shape[axis] != 1)
            offset += opspec_axis_offset(&tensor, axis, index.at[own]);
    return offset;
}

__device__ inline Number read(const opspec_tensor &tensor, const Index &index) {
    return load(tensor.dtype, tensor.data, offset_of(tensor, index));
}

enum StepKind { STEP_IDENTITY, STEP_RELU, STEP_ADD, STEP_ACCUMULATE };

struct FusedStep {
    StepKind kind;
    double scale;
    opspec_tensor b;
};

struct Output {
    opspec_tensor tensor;
    Arithmetic arithmetic;
    const FusedStep *steps;
    int step_count;
};

// Applies the fused steps and the write mode. One thread alone may write an element.
OUT_OF_LINE void write(const Output &output, const Index &index, Number value) {
    const opspec_tensor &y = output.tensor;
    int64_t at = offset_of(y, index);
    for (int i = 0; i < output.step_count; i++) {
        const FusedStep &step = output.steps[i];
        if (step.kind == STEP_RELU) {
            value = relu(value);
        } else if (step.kind == STEP_ADD) {
            value = add(output.arithmetic, value, read(step.b, index));
        } else if (step.kind == STEP_ACCUMULATE) {
            Number old = load(y.dtype, y.data, at);
            value = add(output.arithmetic, value,
                        real_number(step.scale * old.real, step.scale * old.imaginary));
        }
    }
    if (y.write_add)
        value = add(output.arithmetic, value, load(y.dtype, y.data, at));
    store(y.dtype, y.data, at, value);
}
