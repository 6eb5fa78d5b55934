#include "ops/backends/cudnn/window.h"

#include "ops/conv/kernel_window.h"

bool cudnn_require_images(Task *task, View x) {
    return task_require(task, x->rank >= 3 && x->rank <= 5, "cuDNN takes 1 to 3 spatial axes");
}

View cudnn_as_images(Task *task, View tensor) {
    return view_widen(task, tensor, MIN(tensor->rank, 2), 4);
}

Described cudnn_describe_images(Task *task, View tensor) {
    return cudnn_describe(task, cudnn_as_images(task, tensor));
}

static KernelWindow as_written(const opspec_call *call, int rank) {
    KernelWindow window = {.rank = rank};
    for (int i = 0; i < rank; i++) {
        window.sizes[i] = kernel_window_item(call, "kernel_shape", i, 1);
        window.strides[i] = kernel_window_item(call, "strides", i, 1);
        window.dilations[i] = kernel_window_item(call, "dilations", i, 1);
        window.before[i] = kernel_window_item(call, "pads", i, 0);
    }
    return window;
}

static const int *by_axis(Task *task, int rank, const int64_t *values, int64_t of_height) {
    return rank == 1 ? cudnn_ints(task, 2, (int64_t[]){of_height, values[0]})
                     : cudnn_ints(task, rank, values);
}

Sliding cudnn_sliding(Task *task, View image, View features, View weights) {
    const opspec_call *call = task->call;
    int rank = image->rank - 2;
    KernelWindow window =
        call->invalid ? as_written(call, rank) : kernel_window(call, image, features, weights);
    Sliding sliding = {
        MAX(rank, 2), by_axis(task, rank, window.sizes, 1), by_axis(task, rank, window.strides, 1),
        by_axis(task, rank, window.dilations, 1), by_axis(task, rank, window.before, 0)};
    for (int i = 0; i < rank; i++) {
        sliding.is_dilated |= window.dilations[i] != 1;
        sliding.passes_padding |= window.needed[i] > window.after[i];
    }
    return sliding;
}

bool cudnn_require_sizes(Task *task, View features, const int *sizes) {
    task_require(task, !task->call->invalid, "cuDNN's descriptors do not show this: %s",
                 task->call->invalid ? task->call->invalid : "");
    for (int axis = 0; axis < features->rank; axis++)
        task_require(task, sizes[axis] == features->shape[axis],
                     "cuDNN pads both ends alike, which gives %d windows and not %lld", sizes[axis],
                     (long long)features->shape[axis]);
    return task_ok(task);
}
