// What the attributes of convolution and pooling mean for each spatial axis, as the adapters read
// them. The reference has its own reading. Valid as C and as C++.
#pragma once

#include <stdbool.h>

#include <opspec/kernel.h>

enum { KERNEL_WINDOW_AXES = 3, KERNEL_WINDOW_ROOM = 12 }; // oneDNN's functions want such arrays

typedef struct KernelWindow {
    int rank;
    int64_t sizes[KERNEL_WINDOW_ROOM], strides[KERNEL_WINDOW_ROOM], dilations[KERNEL_WINDOW_ROOM];

    // As stated, or as `auto_pad` and `output_shape` imply.
    int64_t before[KERNEL_WINDOW_ROOM], after[KERNEL_WINDOW_ROOM];
    int64_t needed[KERNEL_WINDOW_ROOM]; // from the image's end to the last window's; any sign
} KernelWindow;

static inline int64_t kernel_window_item(const opspec_call *call, const char *name, int index,
                                         int64_t fallback) {
    const opspec_attr *attr = opspec_find(call->attrs, name);
    return attr && index < attr->count ? attr->ints[index] : fallback;
}

// For a valid case. The windows slide over `image`, and `features` has an element for each: they
// are x and y, or y and x for `conv_transpose`. Pooling has no `weights`.
static inline KernelWindow kernel_window(const opspec_call *call, const opspec_tensor *image,
                                         const opspec_tensor *features,
                                         const opspec_tensor *weights) {
    const opspec_attr *auto_pad = opspec_find(call->attrs, "auto_pad");
    bool is_derived = opspec_find(call->attrs, "output_shape") ||
                      (auto_pad && strncmp(auto_pad->text, "SAME", strlen("SAME")) == 0);
    bool ends_longer = auto_pad && strcmp(auto_pad->text, "SAME_UPPER") == 0;
    KernelWindow window;
    memset(&window, 0, sizeof window);
    window.rank = image->rank - 2;
    for (int i = 0; i < window.rank; i++) {
        int64_t length = image->shape[2 + i];
        int64_t extra = kernel_window_item(call, "output_padding", i, 0);
        window.sizes[i] =
            weights ? weights->shape[2 + i] : kernel_window_item(call, "kernel_shape", i, length);
        window.strides[i] = kernel_window_item(call, "strides", i, 1);
        window.dilations[i] = kernel_window_item(call, "dilations", i, 1);
        int64_t overhang = (features->shape[2 + i] - 1) * window.strides[i] +
                           (window.sizes[i] - 1) * window.dilations[i] + 1 - length;
        int64_t total = overhang + extra > 0 ? overhang + extra : 0;
        int64_t first_half = ends_longer ? total / 2 : total - total / 2;
        window.before[i] = is_derived ? first_half : kernel_window_item(call, "pads", i, 0);
        window.needed[i] = overhang - window.before[i];
        window.after[i] =
            is_derived ? total - first_half : kernel_window_item(call, "pads", window.rank + i, 0);
    }
    return window;
}
