op: einsum
cases:
  - name: known-answer
    tags: [quick]
    description: Without an arrow the result is ik, so this is the product transposed
    inputs: {x: [{values: [[1, 2], [3, 4]]}, {values: [[1, 0], [10, 1]]}]}
    attrs: {equation: "kj,ji"}
    expect: {outputs: {y: [[21, 43], [2, 4]]}}

  - name: tails
    tags: [quick]
    matrix: {n: [1, 17, 67, 515], dtype: [f32, f16, bf16], direction: [forward, backward]}
    dtype: $dtype
    direction: $direction
    inputs: {x: [{shape: [2, 5, $n]}, {shape: [2, 9, $n]}]}
    attrs: {equation: "bik,bjk->bij"}
    rules:
      # With nothing to add up, PyTorch multiplies element by element. Its gradient stores each term.
      - {when: {impl: [torch, torch-cuda], n: 1, direction: backward}, precision: {intermediates: own}}

  - name: equations
    matrix:
      form:
        - {name: transpose, equation: "ijk->kij", x: [{shape: [3, 4, 5]}]}
        - {name: sum, equation: "ij->", x: [{shape: [9, 33]}]}
        - {name: trace, equation: "ii", x: [{shape: [9, 9]}]}
        - {name: diagonal, equation: "...ii->...i", x: [{shape: [3, 5, 5]}]}
        - {name: dot, equation: "i,i", x: [{shape: [131]}, {shape: [131]}]}
        - {name: outer, equation: "i,j->ij", x: [{shape: [260]}, {shape: [259]}]}
        - {name: scalar, equation: ",ij->ji", x: [{shape: []}, {shape: [3, 4]}]}
        - {name: broadcast, equation: "...ij, ...jk", x: [{shape: [2, 1, 3, 4]}, {shape: [1, 5, 4, 6]}]}
        - {name: lone-letter, equation: "ij,kl->ik", x: [{shape: [3, 7]}, {shape: [4, 5]}]}
        - {name: bilinear, equation: "bi,oij,bj->bo", x: [{shape: [3, 7]}, {shape: [4, 7, 5]}, {shape: [3, 5]}]}
      dtype: [f64, f32, f16, bf16]
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {x: $form.x}
    attrs: {equation: $form.equation}
    rules:
      # Both libraries take two operands at a time, and store each result.
      - when: {impl: [torch, torch-cuda, onnxruntime], form: [lone-letter, bilinear]}
        precision: {intermediates: own}
      - when: {impl: [torch, torch-cuda], form: [outer, scalar], direction: backward}
        precision: {intermediates: own}

  - name: empty
    matrix: {equation: ["ij,jk->ik", "ij,jk->j"], direction: [forward, backward]}
    direction: $direction
    inputs: {x: [{shape: [3, 0]}, {shape: [0, 4]}]}
    attrs: {equation: $equation}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", direction: forward}
        xfail: {reason: An empty input kills the process, as: [crash], strict: false}

  - name: networks
    matrix:
      layer:
        - {name: bert-scores, equation: "bqhd,bkhd->bhqk", x: [{shape: [2, 128, 12, 64]}, {shape: [2, 128, 12, 64]}]}
        - {name: t5-output, equation: "bqhd,hdm->bqm", x: [{shape: [1, 128, 12, 64]}, {shape: [12, 64, 768]}]}
      direction: [forward, backward]
    direction: $direction
    inputs: {x: $layer.x}
    attrs: {equation: $layer.equation}
