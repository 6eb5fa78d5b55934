name: swiglu
summary: swish(gate) * up, with broadcasting. swish(gate) may be stored in its type
inputs:
  gate: What goes through the activation
  up: What that multiplies
outputs:
  y: The product
formula:
  y: swish(gate) * up
example: |
  inputs:
    gate: {shape: [8, 131]}
    up: {shape: [8, 131]}
