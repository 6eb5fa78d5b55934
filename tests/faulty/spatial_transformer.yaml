op: spatial_transformer
cases:
  - name: neighbour-never-read
    description: It shows only if the default theta sends some samples inside the image.
    tags: [mismatch]
    inputs:
      x: {shape: [1, 2, 6, 9]}
      theta: {shape: [1, 2, 3]}
    attrs: {size: [7, 5]}
