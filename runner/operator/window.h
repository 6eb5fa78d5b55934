// Windows that slide over the axes after the first two, as in convolution and pooling.
#pragma once

#include "operator/operator.h"

enum { WINDOW_AXES = 3, FIRST_SPATIAL_AXIS = 2 };

// Tap k of window i lies at i * stride + k * dilation - before, which may be in the padding.
typedef struct WindowAxis {
    int64_t in, out; // the elements slid over, and the windows
    int64_t size, stride, dilation;
    int64_t before, after;
} WindowAxis;

// With fewer than three spatial axes, the first ones have length 1.
typedef struct Window {
    int rank;
    WindowAxis axes[WINDOW_AXES];
} Window;

#define WINDOW_ATTRS                                                                               \
    {"strides", ATTR_INTS, "The step between windows along each spatial axis; 1 if absent"},       \
        {"dilations", ATTR_INTS, "The step between a window's elements; 1 if absent"},             \
        {"pads", ATTR_INTS, "The padding before each spatial axis, then after each; 0 if absent"}, \
    {                                                                                              \
        "auto_pad", ATTR_TEXT, "SAME pads until the stride alone sets the size; VALID never pads", \
            "NOTSET", .choices = "NOTSET SAME_UPPER SAME_LOWER VALID"                              \
    }

static inline WindowAxis *window_axis(Window *window, int spatial_axis) {
    return &window->axes[WINDOW_AXES - window->rank + spatial_axis];
}

static inline int64_t window_extent(const WindowAxis *axis) {
    return (axis->size - 1) * axis->dilation + 1;
}

static inline int64_t window_inputs(const Window *window) {
    return window->axes[0].in * window->axes[1].in * window->axes[2].in;
}

static inline int64_t window_outputs(const Window *window) {
    return window->axes[0].out * window->axes[1].out * window->axes[2].out;
}

// One element, seen once.
Window window_unit(void);

// These are parts of a shape rule, and give false once they have refused the case.

// The spatial axes of x, which must number 1 to 3.
bool window_open(Inference *call, Window *window);

// Reads `per_axis` values for each spatial axis, none below `least`, which an absent list stands
// for.
bool window_list(Inference *call, const Window *window, const char *name, int per_axis,
                 int64_t least, int64_t *values);

// Takes a size for each spatial axis, and reads WINDOW_ATTRS but for the effect of `auto_pad`.
bool window_read(Inference *call, const int64_t *sizes, Window *window);

// Applies `auto_pad`, and counts the windows. With `rounds_up` the last may pass the padding's end.
bool window_slide(Inference *call, bool rounds_up, Window *window);

// Whether `auto_pad` is SAME_UPPER or SAME_LOWER.
bool window_keeps_size(const Inference *call);

// Shares padding between the two ends. An odd one goes last for SAME_UPPER, and else first.
void window_split_padding(const Inference *call, int64_t total, WindowAxis *axis);
