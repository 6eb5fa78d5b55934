#pragma once

#include "operator/window.h"

// Both operators relate an image to its features, of which each is the sum over one window. `conv`
// goes from the image to the features, and `conv_transpose` back.
typedef struct Convolution {
    Window window;
    int64_t batch, groups;
    int64_t channels, filters; // of one group: in the image, and in the features
} Convolution;

// Works out a case from its inputs and attributes, or refuses it.
bool conv_read(Inference *call, bool is_transposed, Convolution *conv);

void conv_forward(Reference *reference);
void conv_backward(Reference *reference);
void conv_transpose_forward(Reference *reference);
void conv_transpose_backward(Reference *reference);
