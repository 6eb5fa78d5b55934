#include "operator/window.h"

#include <inttypes.h>

Window window_unit(void) {
    const WindowAxis unit = {1, 1, 1, 1, 1};
    return (Window){1, {unit, unit, unit}};
}

bool window_open(Inference *call, Window *window) {
    const Shape *x = &call->in[0]->shape;
    *window = window_unit();
    window->rank = x->rank - FIRST_SPATIAL_AXIS;
    if (window->rank < 1)
        return infer_invalid(call, "x", "x must be [N, C] and spatial axes, but its shape is %s",
                             shape_text(x).text);
    if (window->rank > WINDOW_AXES)
        return infer_unbuilt(call, "x", "x has %d spatial axes, and opspec takes at most %d",
                             window->rank, WINDOW_AXES);
    for (int i = 0; i < window->rank; i++)
        window_axis(window, i)->in = x->sizes[FIRST_SPATIAL_AXIS + i];
    return true;
}

bool window_list(Inference *call, const Window *window, const char *name, int per_axis,
                 int64_t least, int64_t *values) {
    const Attr *attr = opspec_find(call->attrs, name);
    int count = per_axis * window->rank;
    if (attr && attr->count != count)
        return infer_invalid(call, name,
                             "%s must have %s for each of %d spatial axes, but has %" PRId64, name,
                             per_axis == 1 ? "one value" : "two values", window->rank, attr->count);
    for (int i = 0; i < count; i++) {
        values[i] = attr ? attr->ints[i] : least;
        if (values[i] < least)
            return infer_invalid(call, name, "%s must be at least %" PRId64 ", not %" PRId64, name,
                                 least, values[i]);
        if (values[i] > MAX_ELEMENTS)
            return infer_unbuilt(call, name, "%s must be at most 2^48", name);
    }
    return true;
}

bool window_read(Inference *call, const int64_t *sizes, Window *window) {
    int64_t strides[WINDOW_AXES] = {0}, dilations[WINDOW_AXES] = {0}, pads[2 * WINDOW_AXES] = {0};
    if (!window_list(call, window, "strides", 1, 1, strides) ||
        !window_list(call, window, "dilations", 1, 1, dilations) ||
        !window_list(call, window, "pads", 2, 0, pads))
        return false;
    for (int i = 0; i < window->rank; i++) {
        WindowAxis *axis = window_axis(window, i);
        *axis = (WindowAxis){
            axis->in, 0, sizes[i], strides[i], dilations[i], pads[i], pads[window->rank + i]};
        if ((double)(axis->size - 1) * (double)axis->dilation > (double)MAX_ELEMENTS)
            return infer_unbuilt(call, "dilations", "a window must span at most 2^48 elements");
        if (axis->before + axis->after > 0 && !attrs_text_is(call->attrs, "auto_pad", "NOTSET"))
            return infer_invalid(call, "pads", "pads and auto_pad cannot both be given");
    }
    return true;
}

bool window_keeps_size(const Inference *call) {
    return attrs_text_is(call->attrs, "auto_pad", "SAME_UPPER") ||
           attrs_text_is(call->attrs, "auto_pad", "SAME_LOWER");
}

void window_split_padding(const Inference *call, int64_t total, WindowAxis *axis) {
    axis->before =
        total < 0 ? 0 : (total + !attrs_text_is(call->attrs, "auto_pad", "SAME_UPPER")) / 2;
    axis->after = total - axis->before;
}

bool window_slide(Inference *call, bool rounds_up, Window *window) {
    rounds_up = rounds_up && attrs_text_is(call->attrs, "auto_pad", "NOTSET");
    for (int i = 0; i < window->rank; i++) {
        WindowAxis *axis = window_axis(window, i);
        int64_t extent = window_extent(axis), padded = axis->before + axis->in + axis->after;
        if (window_keeps_size(call)) {
            axis->out = DIVIDE_UP(axis->in, axis->stride);
            window_split_padding(call, MAX((axis->out - 1) * axis->stride + extent - axis->in, 0),
                                 axis);
            continue;
        }
        int64_t room = padded - extent + (rounds_up ? axis->stride - 1 : 0);
        if (room < 0)
            return infer_invalid(call, "x",
                                 "a window spans %" PRId64 " elements, but axis %d has %" PRId64
                                 " with its padding",
                                 extent, FIRST_SPATIAL_AXIS + i, padded);
        axis->out = room / axis->stride + 1;
        if (rounds_up && (axis->out - 1) * axis->stride >= axis->before + axis->in)
            axis->out--; // it would start after the input's end
    }
    return true;
}
