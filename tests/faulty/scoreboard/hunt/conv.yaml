op: conv
implementations: []
inputs: {x: {shape: [2, 4, 10, 12]}, w: {shape: [6, 4, 3, 3]}, b: {shape: [6]}}
attrs: {strides: [1, 1], pads: [1, 1, 1, 1]}
