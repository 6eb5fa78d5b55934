op: rotary_embedding
matrix:
  direction: [forward, backward]
  dtype: [f32, f16, bf16]
  interleaved: [false, true]
direction: $direction
dtype: $dtype
attrs: {interleaved: $interleaved}
cases:
  # The first pair turns by a quarter, and the second stays.
  - name: known-answers
    tags: [quick]
    matrix:
      direction: null
      interleaved: null
      pairs: [{name: halves, flag: false, y: [-3, 2, 1, 4]}, {name: neighbours, flag: true, y: [-2, 1, 3, 4]}]
    direction: forward
    inputs:
      x: {shape: [1, 1, 1, 4], values: [1, 2, 3, 4]}
      cos: {values: [[[0, 1]]]}
      sin: {values: [[[1, 0]]]}
    attrs: {interleaved: $pairs.flag}
    expect: {outputs: {y: $pairs.y}}

  - name: tails
    tags: [quick]
    matrix: {pairs: {from: 1, to: 67}, still: [0, 6]}
    inputs:
      x: {shape: [2, 2, 3, $(2 * pairs + still)]}
      cos: &table {shape: [11, $pairs]}
      sin: *table
      positions: {shape: [2, 3]}
    attrs: {rotary_embedding_dim: $(2 * pairs)}

  - name: without-positions
    matrix: {pairs: [1, 4, 9, 32], batch: [1, 3], tokens: [1, 5]}
    inputs:
      x: {shape: [$batch, 2, $tokens, $(2 * pairs)]}
      cos: {shape: [$batch, $tokens, $pairs]}
      sin: {shape: [$batch, $tokens, $pairs]}

  - name: three-axes
    matrix: {pairs: [1, 4, 9, 32], heads: [1, 3], tokens: [1, 5]}
    inputs:
      x: {shape: [2, $tokens, $(2 * pairs * heads)]}
      cos: *table
      sin: *table
      positions: {shape: [2, $tokens]}
    attrs: {num_heads: $heads}

  - name: layouts
    matrix: {pairs: [8], layout: [acbd, strided, view, unaligned], write: [overwrite, inplace]}
    inputs: {x: {shape: [2, 3, 5, 16], layout: $layout}, cos: *table, sin: *table, positions: {shape: [2, 5]}}
    outputs: {y: {layout: $layout, write: $write}}

  - name: special-values
    matrix: {direction: null, pairs: [9]}
    direction: forward
    inputs: {x: {shape: [2, 3, 5, 18], fill: special}, cos: *table, sin: *table, positions: {shape: [2, 5]}}

  - name: empty
    matrix: {pairs: [4]}
    inputs: {x: {shape: [0, 3, 5, 8]}, cos: *table, sin: *table, positions: {shape: [0, 5]}}

  - name: networks
    matrix:
      net:
        - {name: llama-3, x: [1, 32, 16, 128], pairs: 64}
        - {name: gpt-j, x: [1, 16, 16, 256], pairs: 32}
    inputs:
      x: {shape: $net.x}
      cos: {shape: [2048, $net.pairs]}
      sin: {shape: [2048, $net.pairs]}
      positions: {shape: [1, 16]}
    attrs: {rotary_embedding_dim: $(2 * net.pairs)}
