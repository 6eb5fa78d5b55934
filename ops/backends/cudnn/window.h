// Sliding windows as cuDNN takes them: over two or three axes, and padded alike at both ends.
#pragma once

#include "ops/backends/cudnn/library.h"

typedef struct Sliding {
    int rank;
    const int *sizes, *strides, *dilations, *pads;
    bool is_dilated;
    bool passes_padding; // a window reaches beyond what the case pads
} Sliding;

// Refuses a rank that has no windows; gives task_ok().
bool cudnn_require_images(Task *task, View x);

// With fewer than two spatial axes, it gets ones of size 1 in front of them.
View cudnn_as_images(Task *task, View tensor);
Described cudnn_describe_images(Task *task, View tensor);

// The arguments are those of kernel_window(). An invalid case is read as it is written.
Sliding cudnn_sliding(Task *task, View image, View features, View weights);

// Only the padding in front and the number of windows decide what the windows hold. So the case
// can be had if `sizes`, which the library worked out, are those of `features`.
bool cudnn_require_sizes(Task *task, View features, const int *sizes);
