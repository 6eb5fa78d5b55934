op: scatter_elements
implementations: []
inputs: {x: {shape: [20, 8]}, indices: {shape: [50, 8]}, updates: {shape: [50, 8]}}
attrs: {reduction: add}
