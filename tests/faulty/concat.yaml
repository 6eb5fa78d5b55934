op: concat
attrs: {axis: 1}
inputs:
  x: [{shape: [2, 3, 4]}, {shape: [2, 3, 4]}]
cases:
  - name: inputs-swapped
    description: The shapes are alike, so only the data can tell the inputs apart.
    tags: [mismatch]

  - name: overwrite-instead-of-add
    tags: [mismatch]
    outputs: {y: {write: add}}

  - name: wrong-error-text
    tags: [wrong_error]
    inputs:
      x: [{shape: [2, 3, 4]}, {shape: [5, 3, 4]}]
    expect: {error: the inputs differ off the axis}
