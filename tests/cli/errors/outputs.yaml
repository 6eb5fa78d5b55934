op: relu
inputs: {x: {shape: [2, 3]}}
cases:
  - outputs: {y: {shape: [3, 2]}}
  - outputs: {y: {values: [1, 2, 3, 4, 5, 6]}}
  - outputs: {y: {layout: {strides: [0, 1]}}}
  - outputs: {y: {dtype: f16, write: inplace}}
  - outputs: {y: {layout: transposed, write: inplace}}
  - outputs: {dx: {dtype: f16}}
  - post: [{op: add}, {op: add, b: {shape: [4]}}, {op: relu, scale: 2}]
  - post: [{op: softmax}]
  - {direction: backward, post: [{op: relu}]}
  - {direction: backward, expect: {outputs: {y: [1, 2, 3, 4, 5, 6]}}}
  - expect: {outputs: {y: [1, 2]}}
  - expect: {outputs: {y: [1, 2, 3, 4, 5, 6]}, error: true}
  - expect: {decimals: 4, repeatable: 0}
  - {tolerance: {ulp: 1, atol: 1}, timeout: 0, seed: -1, options: {threads: 0}}
  - {op: identity, outputs: {y: {dtype: bool, write: add}}}
