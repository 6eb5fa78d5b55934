op: gather_nd
cases:
  - name: known-answer
    tags: [quick]
    inputs: {x: {values: [[1, 2, 3], [4, 5, 6]]}, indices: {values: [[1, -3], [0, 2]]}}
    expect: {outputs: {y: [4, 3]}}

  - name: tails
    tags: [quick]
    matrix: {n: [1, 7, 33, 67], dtype: [f32, f16, i8]}
    dtype: $dtype
    inputs: {x: {shape: [5, 3, $n]}, indices: {shape: [$n, 2]}}

  - name: shapes
    matrix:
      form:
        - {name: one-element, indices: [3], batch: 0}
        - {name: elements, indices: [2, 9, 3], batch: 0}
        - {name: planes, indices: [7, 1], batch: 0}
        - {name: batched, indices: [4, 6, 1], batch: 1}
        - {name: one-of-each-row, indices: [4, 9, 1], batch: 2}
        - {name: none, indices: [0, 2], batch: 0}
      index: [i64, i32]
      dtype: [f64, f32, bf16]
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {x: {shape: [4, 9, 5]}, indices: {shape: $form.indices, dtype: $index}}
    attrs: {batch_dims: $form.batch}
    rules:
      # PyTorch adds gradients up in the tensor's type.
      - {when: {impl: [torch, torch-cuda], dtype: bf16, direction: backward}, precision: {accumulate: bf16}}

  - name: networks
    description: BERT's hidden states at the masked positions
    matrix: {direction: [forward, backward]}
    direction: $direction
    inputs: {x: {shape: [8, 128, 768]}, indices: {shape: [8, 20, 1]}}
    attrs: {batch_dims: 1}
