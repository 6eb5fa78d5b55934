op: relu
inputs: {x: {shape: [5, 7]}}
cases:
  - name: strides-ignored
    tags: [mismatch]
    matrix: {layout: [transposed, strided, view]}
    inputs: {x: {shape: [5, 7], layout: $layout}}

  - name: output-unwritten
    tags: [mismatch]

  - name: last-element-unwritten
    description: The right value is 0, which fresh memory would hold by luck.
    tags: [mismatch]
    inputs: {x: {values: [1, 2, -3]}}

  - name: one-past-the-end
    description: Outputs that end inside a cache line, at the end of one, and at the end of a page.
    tags: [memory]
    matrix: {n: [35, 48, 1024]}
    inputs: {x: {shape: [$n]}}

  - name: one-before-the-start
    tags: [memory]

  - name: input-changed
    tags: [memory]

  - name: segfault
    tags: [crash]

  - name: endless-loop
    tags: [timeout]
