op: custom.unit_rows
implementations: []
inputs: {x: {shape: [6, 100]}}
attrs: {epsilon: 1e-6}
formula:
  y: x / sqrt(reduce_sum(x * x, axes=[-1]) + epsilon)
