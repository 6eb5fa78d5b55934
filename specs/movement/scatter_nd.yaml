op: scatter_nd
cases:
  - name: known-answer
    tags: [quick]
    inputs:
      x: {values: [[1, 2], [3, 4]]}
      indices: {values: [[1], [-1]]}
      updates: {values: [[10, 20], [100, 200]]}
    attrs: {reduction: add}
    expect: {outputs: {y: [[1, 2], [113, 224]]}}

  - name: tails
    tags: [quick]
    matrix: {n: [1, 7, 33, 67], reduction: [none, add], dtype: [f32, i32]}
    dtype: $dtype
    inputs: {x: {shape: [9, 8, $n]}, indices: {shape: [$n, 2]}, updates: {shape: [$n, $n]}}
    attrs: {reduction: $reduction}

  - name: shapes
    matrix:
      form:
        - {name: one-element, indices: [3], updates: []}
        - {name: elements, indices: [2, 9, 3], updates: [2, 9]}
        - {name: all-planes, indices: [4, 1], updates: [4, 9, 5]}
        - {name: none, indices: [0, 2], updates: [0, 5]}
      reduction: [none, add, mul, max, min]
      dtype: [f64, f32, bf16]
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: [4, 9, 5]}, indices: {shape: $form.indices}, updates: {shape: $form.updates}}
    attrs: {reduction: $reduction}
    rules:
      # PyTorch joins one slice at a time, in the tensor's type.
      - when: {impl: [torch, torch-cuda], dtype: bf16, reduction: [add, mul]}
        precision: {accumulate: bf16, intermediates: bf16}

  - name: networks
    description: New keys go into a cache by sample and position
    dtype: f16
    inputs: {x: {shape: [4, 512, 8, 128]}, indices: {shape: [64, 2]}, updates: {shape: [64, 8, 128]}}
