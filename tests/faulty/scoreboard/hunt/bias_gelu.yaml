op: custom.bias_gelu
implementations: []
inputs: {x: {shape: [12, 96]}, bias: {shape: [96]}}
formula:
  y: gelu(x + bias)
