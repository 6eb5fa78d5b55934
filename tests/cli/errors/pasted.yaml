op: relu
cases:
  - inputs: {x: {shape: [2], dtype:f16}}
  - inputs:
      x:
        values: tensor([1., 2.])
  - inputs: {x: {values: [1 2 3]}}
  - inputs: {x: {values: [1, ..., 9]}}
  - inputs: {x: {values: [−1]}}
  - dtype: “f16”
  - skip: “too slow”
  - timeout: 1,5
