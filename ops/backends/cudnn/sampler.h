// cuDNN's spatial transformer: bilinear, with the corners aligned and zeros outside.
// Images are [N, C, H, W], a grid is [N, H, W, 2] with x first, and theta is [N, 2, 3].
#pragma once

#include "ops/backends/cudnn/library.h"

// Scratch for the grid of the images `y`.
View cudnn_scratch_grid(Task *task, View y);

void cudnn_make_grid(Task *task, View theta, View grid);
void cudnn_make_grid_backward(Task *task, View dgrid, View dtheta);

void cudnn_sample(Task *task, View x, View grid, View y);
void cudnn_sample_backward(Task *task, View x, View grid, View dy, View dx, View dgrid);
