// Both directions gather, so neither needs an atomic: the host lists, for each index of each axis
// of the result, the source's indices that add to it, and a thread sums over their product.
#include "ops/backends/cuda/launch.cuh"
#include "ops/resize/kernel_axes.h"

namespace {

struct Share {
    int64_t source;
    double weight;
};

// Index i of the result has the shares from starts[i] up to starts[i + 1].
struct AxisShares {
    const int64_t *starts;
    const Share *shares;
};

template <typename Real> struct Gather {
    opspec_tensor source;
    AxisShares axes[OPSPEC_MAX_RANK];
    double if_none;
    bool copies; // there is one share, and an integer stays one

    // Steps to the next choice of a share on each axis. False after the last.
    __device__ bool advance(const Index &index, int64_t *chosen) const {
        for (int axis = index.rank - 1; axis >= 0; axis--) {
            if (++chosen[axis] < axes[axis].starts[index.at[axis] + 1])
                return true;
            chosen[axis] = axes[axis].starts[index.at[axis]];
        }
        return false;
    }

    __device__ Number operator()(const Index &index) const {
        int64_t chosen[OPSPEC_MAX_RANK];
        for (int axis = 0; axis < index.rank; axis++) {
            chosen[axis] = axes[axis].starts[index.at[axis]];
            if (chosen[axis] == axes[axis].starts[index.at[axis] + 1])
                return real_number(if_none);
        }
        Real sum = -0.0F; // so that a lone -0 keeps its sign
        do {
            Index from = index;
            double weight = 1;
            for (int axis = 0; axis < index.rank; axis++) {
                from.at[axis] = axes[axis].shares[chosen[axis]].source;
                weight *= axes[axis].shares[chosen[axis]].weight;
            }
            Number value = read(source, from);
            if (copies)
                return value;
            sum += (Real)weight * (Real)value.real;
        } while (advance(index, chosen));
        return real_number(sum);
    }
};

// Calls visit(index of the result, share) for every share of an axis.
template <typename Visit>
void each_share(const ScaledAxis &axis, const ResizeTap *taps, bool backward, Visit visit) {
    for (int64_t out = 0; out < axis.out; out++) {
        const ResizeTap &tap = taps[out];
        int count = tap.outside || axis.in == 0 ? 0 : tap.upper_weight == 0 ? 1 : 2;
        for (int upper = 0; upper < count; upper++) {
            int64_t in = tap.lower + upper;
            double weight = upper ? tap.upper_weight : 1 - tap.upper_weight;
            visit(backward ? in : out, Share{backward ? out : in, weight});
        }
    }
}

AxisShares list_shares(Job &job, const ScaledAxis &axis) {
    bool backward = job.call->backward;
    ResizeTap *taps = job_host<ResizeTap>(job, axis.out);
    if (axis.in)
        resize_find_taps(job.call, &axis, taps);

    // Counted two places on, so that placing the shares leaves each start where it belongs.
    int64_t length = backward ? axis.in : axis.out, *starts = job_host<int64_t>(job, length + 2);
    each_share(axis, taps, backward, [&](int64_t index, Share) { starts[index + 2]++; });
    for (int64_t i = 2; i < length + 2; i++)
        starts[i] += starts[i - 1];
    Share *shares = job_host<Share>(job, starts[length + 1]);
    each_share(axis, taps, backward,
               [&](int64_t index, Share share) { shares[starts[index + 1]++] = share; });
    return {job_device(job, length + 1, starts), job_device(job, starts[length], shares)};
}

template <typename Real> void gather(Job &job, const opspec_tensor *source) {
    opspec_call *call = job.call;
    Gather<Real> work = {job_input(job, source), {}, 0, false};
    if (!call->backward && source->count) {
        work.if_none = opspec_real(call, "extrapolation_value");
        work.copies = resize_attr_is(call, "mode", "nearest");
    }
    ScaledAxis axes[OPSPEC_MAX_RANK];
    resize_read_axes(call, axes);
    for (int axis = 0; call->out[0]->count && axis < source->rank; axis++)
        work.axes[axis] = list_shares(job, axes[axis]);
    produce(job, call->out[0], work);
}

void resize(Job &job, const opspec_tensor *source) {
    if (resize_needs_wider_filter(job.call))
        job_refuse(job, OPSPEC_UNSUPPORTED, "nearest and linear only, without antialiasing");
    else if (job.call->out[0])
        (job.arithmetic.single ? gather<float> : gather<double>)(job, source);
}

} // namespace

CUDA_KERNEL(resize, DTYPES_REAL) {
    resize(job, job.call->in[0]);
}

CUDA_KERNEL(resize_backward, DTYPES_REAL) {
    resize(job, job.call->dy[0]);
}
