op: gemm
cases:
  - name: known-answer
    tags: [quick]
    inputs: {a: {values: [[1, 2, 3], [4, 5, 6]]}, b: {values: [[1, -1, 2], [0, 3, 1]]}, c: {values: [10, 20]}}
    attrs: {transB: true, alpha: 2, beta: 0.5}
    expect: {outputs: {y: [[15, 28], [27, 52]]}}

  - name: sizes
    matrix:
      m: [0, 1, 2, 7, 16, 33]
      k: [0, 1, 3, 16, 67, 257]
      n: [0, 1, 7, 8, 15, 17, 49]
      direction: [forward, backward]
    direction: $direction
    inputs: {a: {shape: [$m, $k]}, b: {shape: [$k, $n]}, c: {shape: [$n]}}
    rules:
      - when: {impl: onednn, version: "<3.14", k: 0}
        xfail: {reason: An empty sum leaves y unwritten, strict: false}

  - name: options
    tags: [quick]
    matrix:
      a: [{name: plain, shape: [13, 35], turned: false}, {name: turned, shape: [35, 13], turned: true}]
      b: [{name: plain, shape: [35, 19], turned: false}, {name: turned, shape: [19, 35], turned: true}]
      c:
        - {name: none, tensor: null}
        - {name: scalar, tensor: {shape: []}}
        - {name: one, tensor: {shape: [1, 1]}}
        - {name: row, tensor: {shape: [19]}}
        - {name: column, tensor: {shape: [13, 1]}}
        - {name: whole, tensor: {shape: [13, 19]}}
      alpha: [1, -0.3, 0]
      beta: [1, 0, 2.5]
      dtype: [f64, f32]
      direction: [forward, backward]
    dtype: $dtype
    direction: $direction
    inputs: {a: {shape: $a.shape}, b: {shape: $b.shape}, c: $c.tensor}
    attrs: {transA: $a.turned, transB: $b.turned, alpha: $alpha, beta: $beta}

  - name: layouts
    matrix:
      a: &layouts [contiguous, transposed, strided, view, unaligned, any]
      b: *layouts
      y: [contiguous, transposed, view, any]
      turned: [false, true]
    inputs: {a: {shape: [13, 35], layout: $a}, b: {shape: [35, 35], layout: $b}, c: {shape: [35]}}
    outputs: {y: {layout: $y}}
    attrs: {transB: $turned}

  - name: types
    tags: [quick]
    matrix:
      dtype: [f64, f32, f16, bf16, i32, i64]
      k: [3, 64, 259]
      alpha: [1, 2]
      write: [overwrite, add]
    dtype: $dtype
    inputs: {a: {shape: [13, $k]}, b: {shape: [$k, 19]}, c: {shape: [19]}}
    outputs: {y: {write: $write}}
    attrs: {alpha: $alpha}

  # Weights of 7 bits, whose products a processor without VNNI can add in pairs as i16.
  - name: eight-bit
    tags: [quick]
    matrix:
      a: [{name: u8, range: [0, 255]}, {name: i8, range: [-128, 127]}]
      k: [3, 64, 259]
      layout: [contiguous, any]
      y: [i32, f32, i8]
    inputs:
      a: {shape: [13, $k], dtype: $a.name, fill: {integers: $a.range}}
      b: {shape: [$k, 19], dtype: i8, layout: $layout, fill: {integers: [-64, 63]}}
      c: {shape: [19], dtype: i32}
    outputs: {y: {dtype: $y}}

  - name: fused
    tags: [quick]
    matrix:
      alpha: [1, 0.125]
      post:
        - {name: relu, steps: [{op: relu}]}
        - {name: by-row, steps: [{op: add, b: {shape: [13, 1]}}]}
        - {name: residual, steps: [{op: accumulate, scale: 0.5}, {op: relu}]}
    inputs: {a: {shape: [13, 35]}, b: {shape: [19, 35]}, c: {shape: [19]}}
    attrs: {transB: true, alpha: $alpha}
    post: $post.steps

  - name: special-values
    matrix: {dtype: [f64, f32], k: [1, 2, 5], alpha: [1, 0.5]}
    dtype: $dtype
    inputs: {a: {shape: [17, $k], fill: special}, b: {shape: [$k, 9]}, c: {shape: [9], fill: special}}
    attrs: {alpha: $alpha}

  - name: networks
    matrix:
      layer:
        - {name: resnet-classifier, m: 8, k: 2048, n: 1000}
        - {name: bert-projection, m: 128, k: 768, n: 768}
        - {name: one-token, m: 1, k: 1024, n: 1024}
    inputs: {a: {shape: [$layer.m, $layer.k]}, b: {shape: [$layer.n, $layer.k]}, c: {shape: [$layer.n]}}
    attrs: {transB: true}
