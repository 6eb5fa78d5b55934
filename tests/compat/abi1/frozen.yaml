op: leaky_relu
inputs: {x: {shape: [3, 5]}}
cases:
  - {attrs: {alpha: 0.25}, options: {label: tuned}, precision: {operands: bf16}}
  - inputs: {x: {shape: [3, 5], layout: aB4b}}
    outputs: {y: {layout: any}}
  - outputs: {y: {layout: strided, write: add}}
  - post: [{op: add, b: {shape: [3, 5]}}]
  - op: sum
    direction: backward
    dtype: f64
    inputs: {x: [{shape: [7]}, {shape: [7]}]}
  - op: sparse_matmul
    inputs: {x: null, a: {shape: [4, 6], sparse: {format: coo, density: 0.5}}, b: {shape: [6, 3]}}
  - op: softmax
    attrs: {axis: 9}
    expect: {error: {kind: invalid_argument, contains: "frozen: softmax"}}
  - rules: [{when: {isa: frozen-isa, version: "1.0"}, skip: the module's facts arrived}]
  - dtype: f16
