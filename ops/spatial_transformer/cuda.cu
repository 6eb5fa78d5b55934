#include "ops/backends/cuda/launch.cuh"

namespace {

constexpr int CORNERS = 4, THETA_SIZE = 6, MOST_CHUNKS = 64;

// Where one output pixel samples. Each pair is across, then down, like the rows of theta.
template <typename Real> struct Sample {
    Real target[3]; // the output pixel, from -1 to 1, and then a 1
    int64_t lower[2];
    Real fraction[2];

    __device__ Real weight(int corner, int axis) const {
        return corner >> axis & 1 ? fraction[axis] : 1 - fraction[axis];
    }
};

template <typename Real> struct Sampler {
    opspec_tensor x, theta;
    int64_t out_size[2];

    __device__ Real pixels_a_unit(int axis) const {
        return (Real)(x.shape[3 - axis] - 1) / 2;
    }

    __device__ Sample<Real> locate(int64_t image, int64_t row, int64_t column) const {
        Sample<Real> sample = {{-1, -1, 1}, {}, {}};
        for (int axis = 0; axis < 2; axis++)
            if (int64_t last = out_size[axis] - 1)
                sample.target[axis] = (Real)(2 * (axis ? row : column) - last) / (Real)last;
        for (int axis = 0; axis < 2; axis++) {
            Real source = 0;
            for (int i = 0; i < 3; i++)
                source += (Real)read(theta, {3, {image, axis, i}}).real * sample.target[i];
            Real position = (source + 1) * pixels_a_unit(axis);
            // NaN, and what would overflow an integer, move to where no corner is inside.
            if (!(position > -2 && position < (Real)0x1p62))
                position = -2;
            sample.lower[axis] = (int64_t)floor(position);
            sample.fraction[axis] = position - floor(position);
        }
        return sample;
    }

    // Moves an index of x to a corner. False if that lies outside, where the image is zero.
    __device__ bool move_to(const Sample<Real> &sample, int corner, Index &index) const {
        int64_t column = index.at[3] = sample.lower[0] + (corner & 1);
        int64_t row = index.at[2] = sample.lower[1] + (corner >> 1);
        return row >= 0 && row < x.shape[2] && column >= 0 && column < x.shape[3];
    }

    __device__ Number operator()(Index index) const {
        Sample<Real> sample = locate(index.at[0], index.at[2], index.at[3]);
        Real sum = 0;
        for (int corner = 0; corner < CORNERS; corner++)
            if (move_to(sample, corner, index))
                sum +=
                    sample.weight(corner, 0) * sample.weight(corner, 1) * (Real)read(x, index).real;
        return real_number(sum);
    }
};

__device__ int64_t row_major(const int64_t *shape, const Index &index) {
    return ((index.at[0] * shape[1] + index.at[1]) * shape[2] + index.at[2]) * shape[3] +
           index.at[3];
}

// Spreads `run` elements of dy over dx. With a whole plane to a thread, the order is fixed.
template <typename Real> struct Spread {
    Sampler<Real> sampler;
    opspec_tensor dy;
    int64_t run;
    Real *sums;

    __device__ void operator()(int64_t number) const {
        for (int64_t element = number * run; element < (number + 1) * run; element++) {
            Index index = index_in(dy, element);
            Real gradient = (Real)read(dy, index).real;
            Sample<Real> sample = sampler.locate(index.at[0], index.at[2], index.at[3]);
            for (int corner = 0; corner < CORNERS; corner++)
                if (sampler.move_to(sample, corner, index))
                    atomicAdd(&sums[row_major(sampler.x.shape, index)],
                              sample.weight(corner, 0) * sample.weight(corner, 1) * gradient);
        }
    }
};

template <typename Real> struct SpreadSums {
    opspec_tensor x;
    const Real *sums;

    __device__ Number operator()(const Index &index) const {
        return real_number(sums[row_major(x.shape, index)]);
    }
};

// Each block sums what one chunk of one image's pixels says of theta.
template <typename Real> struct Pull {
    Sampler<Real> sampler;
    opspec_tensor dy;
    int64_t chunks;
    Real *partial; // [image, chunk, THETA_SIZE]

    __device__ void add_pixel(int64_t image, int64_t row, int64_t column, Real *sums) const {
        Sample<Real> sample = sampler.locate(image, row, column);
        Real dposition[2] = {0, 0};
        for (int64_t channel = 0; channel < dy.shape[1]; channel++) {
            Index index = {4, {image, channel, row, column}};
            Real gradient = (Real)read(dy, index).real;
            for (int corner = 0; corner < CORNERS; corner++) {
                if (!sampler.move_to(sample, corner, index))
                    continue;
                Real pull = (Real)read(sampler.x, index).real * gradient;
                for (int axis = 0; axis < 2; axis++)
                    dposition[axis] +=
                        (corner >> axis & 1 ? pull : -pull) * sample.weight(corner, 1 - axis);
            }
        }
        for (int i = 0; i < THETA_SIZE; i++)
            sums[i] += dposition[i / 3] * sampler.pixels_a_unit(i / 3) * sample.target[i % 3];
    }

    __device__ void operator()(int64_t block) const {
        Real sums[THETA_SIZE] = {};
        int64_t width = dy.shape[3], pixels = dy.shape[2] * width;
        for (int64_t pixel = block % chunks * THREADS + threadIdx.x; pixel < pixels;
             pixel += chunks * THREADS)
            add_pixel(block / chunks, pixel / width, pixel % width, sums);
        for (int i = 0; i < THETA_SIZE; i++) {
            Real sum = block_sum(sums[i]);
            if (threadIdx.x == 0)
                partial[block * THETA_SIZE + i] = sum;
        }
    }
};

template <typename Real> struct PullSums {
    int64_t chunks;
    const Real *partial;

    __device__ Number operator()(const Index &index) const {
        Real sum = 0;
        for (int64_t chunk = 0; chunk < chunks; chunk++)
            sum += partial[(index.at[0] * chunks + chunk) * THETA_SIZE + index.at[1] * 3 +
                           index.at[2]];
        return real_number(sum);
    }
};

template <typename Real> Sampler<Real> make_sampler(Job &job, const opspec_tensor *y) {
    return {job_input(job, job.call->in[0]),
            job_input(job, job.call->in[1]),
            {y->shape[3], y->shape[2]}};
}

template <typename Real> void forward(Job &job) {
    produce(job, job.call->out[0], make_sampler<Real>(job, job.call->out[0]));
}

template <typename Real> void backward(Job &job) {
    opspec_tensor dy = job_input(job, job.call->dy[0]);
    Sampler<Real> sampler = make_sampler<Real>(job, &dy);
    int64_t images = dy.shape[0], pixels = dy.shape[2] * dy.shape[3];

    bool by_plane = job_is_deterministic(job) && pixels;
    job_name_kernel(job, by_plane ? "by-plane" : "atomic");
    Spread<Real> spread = {sampler, dy, by_plane ? pixels : 1,
                           job_device<Real>(job, sampler.x.count)};
    for_each(job, dy.count / spread.run, spread);
    produce(job, job.call->out[0], SpreadSums<Real>{sampler.x, spread.sums});

    int64_t chunks = blocks_for(pixels) < MOST_CHUNKS ? blocks_for(pixels) : MOST_CHUNKS;
    Real *partial = job_device<Real>(job, images * chunks * THETA_SIZE);
    for_each_block(job, images * chunks, Pull<Real>{sampler, dy, chunks, partial});
    produce(job, job.call->out[1], PullSums<Real>{chunks, partial});
}

} // namespace

CUDA_KERNEL(spatial_transformer, DTYPES_FLOAT) {
    (job.arithmetic.single ? forward<float> : forward<double>)(job);
}

CUDA_KERNEL(spatial_transformer_backward, DTYPES_FLOAT) {
    (job.arithmetic.single ? backward<float> : backward<double>)(job);
}
