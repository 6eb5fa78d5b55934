op: identity
cases:
  - inputs: {}
  - inputs: {x: {dtype: f32}}
  - inputs: {x: {shape: [1, 1, 1, 1, 1, 1, 1, 1, 1]}}
  - inputs: {x: {shape: [4294967296, 4294967296]}}
  - inputs: {x: {values: [[1, 2], [3]]}}
  - inputs: {x: {shape: [2, 2], values: [1, 2, 3]}}
  - inputs: {x: {shape: [1, 2], values: [[1], [2]]}}
  - inputs: {x: {dtype: i8, values: [-128, 127, 128]}}
  - inputs: {x: {dtype: u64, values: [-1]}}
  - inputs: {x: {dtype: i32, shape: [1], fill: {constant: 0.5}}}
  - inputs: {x: {values: [1+2j]}}
  - inputs: {x: {values: [1], fill: special}}
  - inputs: {x: {shape: [1], fill: {uniform: [2, 1]}}}
  - inputs: {x: {shape: [2], set: [{at: [2], value: 1}]}}
  - inputs: {x: {shape: [2], layout: nChw8c}}
  - inputs: {x: {shape: [4], layout: {strides: [4611686018427387904]}}}
  - inputs: {x: {same_as: x}}
  - inputs: {x: {shape: [2], write: add}}
  - inputs: {x: {file: missing.npy}}
  - inputs: {x: {shape: [2, 2], sparse: {format: coo, density: 1}}}
  - op: sparse_matmul
    inputs:
      a: {shape: [2, 2], sparse: {format: csr, indices: [[0, 2]]}}
      b: {shape: [2, 2]}
