# The cost of a case, over 3 x 2,000 tiny problems of which no two are alike.
# workloads.py lists the same ones for benchdnn and pytest.
implementations: [onednn]
matrix:
  channels: {from: 1, to: 10}
  rows: {from: 4, to: 13}
  columns: {from: 4, to: 23}
cases:
  - op: resize
    attrs:
      mode: linear
      sizes: [1, $channels, $(rows + 3), $(columns + 2)]
    inputs:
      x: {shape: [1, $channels, $rows, $columns]}

  - op: concat
    attrs: {axis: 1}
    inputs:
      x:
        - shape: [1, $channels, $rows, $columns]
        - shape: [1, 3, $rows, $columns]

  - op: softmax
    attrs: {axis: 2}
    inputs:
      x: {shape: [$channels, $rows, $columns]}
