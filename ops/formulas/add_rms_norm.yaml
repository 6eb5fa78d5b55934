name: add_rms_norm
summary: >-
  rms_norm of x + residual over the last axis. The sum may be stored in its type, and so may the
  normalised values before they are scaled
inputs:
  x: The data
  residual: It is added to x
  scale: It broadcasts to x
outputs:
  y: The normalised sum, times scale
  total: The sum. Going backward, there is a dtotal only if the case has it under inputs
attrs:
  epsilon: {type: real, default: 1e-5, help: "Added to the mean square, under the root"}
formula:
  total: x + residual
  normalised: rms_norm(total, expand(1, shape=total.shape[-1]), epsilon=epsilon)
  y: normalised * scale
example: |
  inputs:
    x: {shape: [8, 131]}
    residual: {shape: [8, 131]}
    scale: {shape: [131]}
