op: custom.rope
implementations: []
inputs: {x: {shape: [12, 32]}, cosines: {shape: [12, 16]}, sines: {shape: [12, 16]}}
formula:
  first, second: split(x, axis=-1, num_outputs=2)
  y: concat(first * cosines - second * sines, first * sines + second * cosines, axis=-1)
