- op: relu
  inputs: {x: {shape: [2]}}
