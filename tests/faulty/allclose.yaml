op: allclose
dtype: f64
cases:
  - name: rtol-held-in-f32
    description: 0.7 rounds down in f32, by more than this pair has to spare.
    tags: [mismatch]
    inputs: {a: {values: [1.699999999]}, b: {values: [1]}}
    attrs: {rtol: 0.7, atol: 0}
    expect: {outputs: {y: true}}

  - name: only-the-first-1024
    tags: [mismatch]
    inputs:
      a: {shape: [1025], fill: {constant: 3}, set: [{at: [1024], value: 4}]}
      b: {shape: [1025], fill: {constant: 3}}
    expect: {outputs: {y: false}}
