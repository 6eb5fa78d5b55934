// A launch for each input.
#include "ops/backends/cuda/launch.cuh"

namespace {

struct Place {
    opspec_tensor x;
    Output y;
    int axis;
    int64_t start;

    __device__ void operator()(int64_t element) const {
        Index index = index_in(x, element);
        Number value = read(x, index);
        index.at[axis] += start;
        write(y, index, value);
    }
};

struct Slice {
    opspec_tensor dy;
    int axis;
    int64_t start;

    __device__ Number operator()(Index index) const {
        index.at[axis] += start;
        return read(dy, index);
    }
};

} // namespace

CUDA_KERNEL(concat, DTYPES_ALL) {
    opspec_call *call = job.call;
    Place place = {
        {}, job_output(job, call->out[0]), (int)opspec_axis(call, "axis", call->in[0]), 0};
    for (int i = 0; i < call->in_count; i++) {
        place.x = *call->in[i];
        for_each(job, place.x.count, place);
        place.start += place.x.shape[place.axis];
    }
}

CUDA_KERNEL(concat_backward, DTYPES_ALL) {
    opspec_call *call = job.call;
    Slice slice = {job_input(job, call->dy[0]), (int)opspec_axis(call, "axis", call->in[0]), 0};
    for (int i = 0; i < call->in_count; i++) {
        produce(job, call->out[i], slice);
        slice.start += call->in[i]->shape[slice.axis];
    }
}
