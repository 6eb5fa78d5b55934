op: leaky_relu
inputs: {x: {shape: [2]}}
cases:
  - inputs: {x: {shape: [2，3]}}
  - inputs: {x: {values: [np.float32(1.5)]}}
  - attrs: {alpha: 0,5}
  - tolerance: {rtol: 1,5e-3}
  - dtype: np.float32
  - op: " relu"
