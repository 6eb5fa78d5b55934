# Adds x to the residual stream and normalises the sum. Both results replace their inputs.
op: custom.add_rms_norm
baseline: formula
matrix:
  width: [1, 64, 1000]
  layout: [contiguous, view]
inputs:
  x: {shape: [5, $width], layout: $layout}
  residual: {shape: [5, $width], layout: $layout}
  weight: {shape: [$width]}
outputs:
  y: {write: {inplace: x}}
  total: {write: {inplace: residual}}
attrs: {epsilon: 1e-6}
tolerance: {y: {l2: 1e-6}, total: exact}
