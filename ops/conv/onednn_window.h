// Windows as oneDNN's convolution and pooling take them.
#pragma once

#include "ops/backends/onednn/task.h"
#include "ops/conv/kernel_window.h"

// The library counts a dilation as the gap between taps. The adapters derive the padding from the
// output's shape, which an invalid case lacks.
static inline bool onednn_window(Task *task, const opspec_tensor *image,
                                 const opspec_tensor *features, const opspec_tensor *weights,
                                 KernelWindow *window) {
    if (!onednn_require(task, !task->call->invalid, "oneDNN must be told the output's shape") ||
        !onednn_require(task, image->rank <= 2 + KERNEL_WINDOW_AXES,
                        "oneDNN has at most 3 spatial axes"))
        return false;
    *window = kernel_window(task->call, image, features, weights);
    for (int i = 0; i < window->rank; i++)
        window->dilations[i]--;
    return true;
}
