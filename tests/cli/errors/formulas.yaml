op: custom.mine
implementations: [torch]
inputs: {x: {shape: [3, 4]}, weight: {shape: [5]}, index: {shape: [2], dtype: i64}}
attrs: {epsilon: 1e-5}
cases:
  - formula:
      y: x + wieght
  - formula:
      y: 2 * (x + weight)
  - formula:
      y: relu(y)
  - formula:
      a: b + 1
      b: a + 1
  - formula:
      y: sofmax(x)
  - formula:
      y: softmax(x, dim=1)
  - formula:
      y: softmax(x, 1)
  - formula:
      y: "(x + "
  - formula:
      y: >
        relu(x)
          * 2x
  - formula:
      y: x[0]
  - formula:
      y: x.T
  - formula:
      y: top_k(x, k=2) * 2
  - formula:
      a, b, c: split(x, axis=1, num_outputs=2)
  - formula:
      x: x * 2
  - formula:
      y: gelu(x, approximate=fast)
  - formula:
      y: ((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((x))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))
  - formula: {y: "x @ x"}
  - formula: {y: x}
    outputs: {z: {}}
  - formula: {y: x}
    post: [{op: relu}]
  - formula: {y: x}
    direction: backward
    gradients: [index, xx]
  - formula: {y: x}
    gradients: [x]
  - formula:
      y: layer_norm(x, expand(1, shape=4))[1]
    direction: backward
  - formula:
      y: silu(x)
  - formula:
      y: sum(x, axis=-1)
  - formula:
      y: x > 0 & x < 1
---
op: relu
inputs: {x: {shape: [3]}}
formula: {y: x}
