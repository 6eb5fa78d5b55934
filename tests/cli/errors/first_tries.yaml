op: softmax
inputs: {x: {shape: [2]}}
cases:
  - {matrix: {n: [1, 2]}, inputs: {x: {shape: [n, 2*$n]}}}
  - expect: {y: [1, 0]}
  - expect: {outputs: {y: {values: [1, 0]}}}
  - inputs: {x: {shape: [2], strides: [2]}}
  - inputs: {x: {shape: [2], layout: column_major}}
  - axis: 0
  - rules: [{impl: cpu, skip: slow}]
  - op: my_own
