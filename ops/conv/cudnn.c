// Filters slide over an image and give features. For `conv_transpose` the image is y, so each of
// its passes is another of the same three.
#include "ops/backends/cudnn/window.h"

typedef enum Pass { TO_FEATURES, TO_IMAGE, TO_FILTERS } Pass;

typedef struct Algorithm {
    Pass pass;
    const char *name;
    int value;
    enum { PLAIN, ATOMIC, TRANSFORMED } kind; // a transform rounds more, so it must be asked for
} Algorithm;

#define ALGORITHM(pass, name, kind)                                                                \
    { pass, #name, CUDNN_CONVOLUTION_##name, kind }

// In the order of trying. The library's own heuristic would let verdicts vary with the card.
static const Algorithm algorithms[] = {
    ALGORITHM(TO_FEATURES, FWD_ALGO_IMPLICIT_PRECOMP_GEMM, PLAIN),
    ALGORITHM(TO_FEATURES, FWD_ALGO_IMPLICIT_GEMM, PLAIN),
    ALGORITHM(TO_FEATURES, FWD_ALGO_GEMM, PLAIN),
    ALGORITHM(TO_FEATURES, FWD_ALGO_FFT, TRANSFORMED),
    ALGORITHM(TO_FEATURES, FWD_ALGO_FFT_TILING, TRANSFORMED),
    ALGORITHM(TO_FEATURES, FWD_ALGO_WINOGRAD, TRANSFORMED),
    ALGORITHM(TO_FEATURES, FWD_ALGO_WINOGRAD_NONFUSED, TRANSFORMED),
    ALGORITHM(TO_IMAGE, BWD_DATA_ALGO_1, PLAIN),
    ALGORITHM(TO_IMAGE, BWD_DATA_ALGO_0, ATOMIC),
    ALGORITHM(TO_IMAGE, BWD_DATA_ALGO_FFT, TRANSFORMED),
    ALGORITHM(TO_IMAGE, BWD_DATA_ALGO_FFT_TILING, TRANSFORMED),
    ALGORITHM(TO_IMAGE, BWD_DATA_ALGO_WINOGRAD, TRANSFORMED),
    ALGORITHM(TO_IMAGE, BWD_DATA_ALGO_WINOGRAD_NONFUSED, TRANSFORMED),
    ALGORITHM(TO_FILTERS, BWD_FILTER_ALGO_1, PLAIN),
    ALGORITHM(TO_FILTERS, BWD_FILTER_ALGO_0, ATOMIC),
    ALGORITHM(TO_FILTERS, BWD_FILTER_ALGO_3, ATOMIC),
    ALGORITHM(TO_FILTERS, BWD_FILTER_ALGO_FFT, TRANSFORMED),
    ALGORITHM(TO_FILTERS, BWD_FILTER_ALGO_FFT_TILING, TRANSFORMED),
    ALGORITHM(TO_FILTERS, BWD_FILTER_ALGO_WINOGRAD_NONFUSED, TRANSFORMED),
};

typedef struct Problem {
    Described image, features;
    cudnnFilterDescriptor_t filters;
    cudnnConvolutionDescriptor_t convolution;
} Problem;

typedef struct Choice {
    int algorithm;
    size_t workspace;
} Choice;

CUDNN_DESCRIPTOR(Filter)
CUDNN_DESCRIPTOR(Convolution)

static bool is_channels_last(Task *task, View tensor) {
    for (int axis = 1; axis < tensor->rank - 1; axis++)
        tensor = view_swap(task, tensor, axis, axis + 1);
    return view_is_contiguous(tensor);
}

// Filters have a format and no strides. Where both formats fit, theirs is the image's.
static cudnnFilterDescriptor_t describe_filters(Task *task, View w, View image) {
    bool is_plain = view_is_contiguous(w), is_last = is_channels_last(task, w);
    task_require(task, is_plain || is_last, "cuDNN needs %s contiguous or channels_last", w->name);
    is_last &= !is_plain || (is_channels_last(task, image) && !view_is_contiguous(image));
    cudnnDataType_t type = cudnn_type(task, w->dtype);
    const int *shape = cudnn_ints(task, w->rank, w->shape);
    cudnnFilterDescriptor_t filters = new_Filter(task);
    (void)CUDNN_TRY(task, cudnnSetFilterNdDescriptor, filters, type,
                    is_last ? CUDNN_TENSOR_NHWC : CUDNN_TENSOR_NCHW, w->rank, shape);
    return filters;
}

// The default lets f32 be rounded to TF32.
static cudnnMathType_t math_type(Task *task, Dtype dtype) {
    if (dtype != OPSPEC_F32)
        return dtype == OPSPEC_F64 ? CUDNN_DEFAULT_MATH : CUDNN_TENSOR_OP_MATH;
    if (!task_allows_tf32(task))
        return CUDNN_FMA_MATH;
    task_name(task, "TF32");
    return CUDNN_DEFAULT_MATH;
}

static Problem describe_problem(Task *task, View image, View w, View features) {
    Sliding window = cudnn_sliding(task, image, features, w);
    image = cudnn_as_images(task, image);
    features = cudnn_as_images(task, features);
    Problem problem = {.image = cudnn_describe(task, image),
                       .filters = describe_filters(task, cudnn_as_images(task, w), image),
                       .convolution = new_Convolution(task)};
    const int *groups = cudnn_ints(task, 1, (int64_t[]){opspec_int(task->call, "group")});
    int sizes[OPSPEC_MAX_RANK] = {0};
    (void)CUDNN_TRY(task, cudnnSetConvolutionNdDescriptor, problem.convolution, window.rank,
                    window.pads, window.strides, window.dilations, CUDNN_CROSS_CORRELATION,
                    cudnn_compute_type(w->dtype));
    (void)CUDNN_TRY(task, cudnnSetConvolutionGroupCount, problem.convolution, *groups);
    (void)CUDNN_TRY(task, cudnnSetConvolutionMathType, problem.convolution,
                    math_type(task, w->dtype));
    (void)CUDNN_TRY(task, cudnnGetConvolutionNdForwardOutputDim, problem.convolution,
                    problem.image.descriptor, problem.filters, image->rank, sizes);
    cudnn_require_sizes(task, features, sizes);
    problem.features = cudnn_describe(task, features);
    return problem;
}

// Asking for an algorithm's workspace also tells whether it takes the case.
static cudnnStatus_t ask_workspace(const Problem *p, const Algorithm *algorithm, size_t *bytes) {
    cudnnTensorDescriptor_t image = p->image.descriptor, features = p->features.descriptor;
    if (algorithm->pass == TO_FEATURES)
        return cudnnGetConvolutionForwardWorkspaceSize(
            cudnn_handle, image, p->filters, p->convolution, features, algorithm->value, bytes);
    if (algorithm->pass == TO_IMAGE)
        return cudnnGetConvolutionBackwardDataWorkspaceSize(
            cudnn_handle, p->filters, features, p->convolution, image, algorithm->value, bytes);
    return cudnnGetConvolutionBackwardFilterWorkspaceSize(
        cudnn_handle, image, features, p->convolution, p->filters, algorithm->value, bytes);
}

// The option `kernel` binds only a pass that has an algorithm of that name.
static bool is_candidate(const Task *task, Pass pass, const Algorithm *algorithm) {
    if (algorithm->pass != pass || (algorithm->kind == ATOMIC && task_is_deterministic(task)))
        return false;
    for (size_t i = 0; i < LENGTH(algorithms); i++)
        if (algorithms[i].pass == pass && task_asks_for(task, algorithms[i].name))
            return task_asks_for(task, algorithm->name);
    return algorithm->kind != TRANSFORMED;
}

static Choice choose(Task *task, Pass pass, const Problem *problem) {
    cudnnStatus_t status = CUDNN_STATUS_NOT_SUPPORTED;
    for (const Algorithm *each = algorithms; each < algorithms + LENGTH(algorithms); each++) {
        if (!is_candidate(task, pass, each))
            continue;
        Choice choice = {each->value};
        status =
            task_has_card ? ask_workspace(problem, each, &choice.workspace) : CUDNN_STATUS_SUCCESS;
        if (status == CUDNN_STATUS_SUCCESS) {
            task_name(task, each->name);
            return choice;
        }
    }
    cudnn_check(task, "no permitted algorithm takes the case", status);
    return (Choice){0};
}

static void convolve(Task *task, Pass pass, View image, View w, View features) {
    Problem p = describe_problem(task, image, w, features);
    Choice *choice = task_note(task, sizeof *choice);
    if (!task->is_running && task_ok(task))
        *choice = choose(task, pass, &p);
    void *workspace = task_memory(task, choice->workspace);
    Described x = p.image, y = p.features;
    if (pass == TO_FEATURES)
        CUDNN_RUN(task, cudnnConvolutionForward, x.alpha, x.descriptor, x.data, p.filters, w->data,
                  p.convolution, choice->algorithm, workspace, choice->workspace, y.beta,
                  y.descriptor, y.data);
    else if (pass == TO_IMAGE)
        CUDNN_RUN(task, cudnnConvolutionBackwardData, x.alpha, p.filters, w->data, y.descriptor,
                  y.data, p.convolution, choice->algorithm, workspace, choice->workspace, x.beta,
                  x.descriptor, x.data);
    else
        CUDNN_RUN(task, cudnnConvolutionBackwardFilter, x.alpha, x.descriptor, x.data, y.descriptor,
                  y.data, p.convolution, choice->algorithm, workspace, choice->workspace,
                  task_beta(task, w), p.filters, w->data);
}

// A bias with the rank of the images `y`.
static View by_channel(Task *task, View bias, View y) {
    return view_widen(task, view_widen(task, bias, 0, 2), 2, y->rank);
}

static void add_bias(Task *task) {
    View bias = task->call->in[2], y = cudnn_as_images(task, task->call->out[0]);
    if (bias && task_require_partial_results(task, y->dtype))
        cudnn_add(task, by_channel(task, bias, y), y, false);
}

static void bias_gradient(Task *task) {
    if (!task->call->out[2])
        return;
    View images = cudnn_as_images(task, task->call->dy[0]);
    Described dy = cudnn_describe(task, images);
    Described db = cudnn_describe(task, by_channel(task, task->call->out[2], images));
    CUDNN_LAUNCH(task, cudnnConvolutionBackwardBias, dy.alpha, dy.descriptor, dy.data, db.beta,
                 db.descriptor, db.data);
}

CUDNN_KERNEL(conv, 0) {
    View x = task->call->in[0], w = task->call->in[1];
    if (cudnn_require_images(task, x) && (w->rank == x->rank || task_require_valid(task)))
        convolve(task, TO_FEATURES, x, w, task->call->out[0]);
    add_bias(task);
}

CUDNN_KERNEL(conv_backward, 0) {
    const opspec_call *call = task->call;
    convolve(task, TO_IMAGE, call->out[0], call->in[1], call->dy[0]);
    convolve(task, TO_FILTERS, call->in[0], call->out[1], call->dy[0]);
    bias_gradient(task);
}

CUDNN_KERNEL(conv_transpose, 0) {
    const opspec_call *call = task->call;
    if (task_require_valid(task))
        convolve(task, TO_IMAGE, call->out[0], call->in[1], call->in[0]);
    add_bias(task);
}

CUDNN_KERNEL(conv_transpose_backward, 0) {
    const opspec_call *call = task->call;
    convolve(task, TO_FEATURES, call->dy[0], call->in[1], call->out[0]);
    convolve(task, TO_FILTERS, call->dy[0], call->out[1], call->in[0]);
    bias_gradient(task);
}
