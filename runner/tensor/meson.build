tensor_sources = files(
  'attrs.c',
  'dtype.c',
  'fill.c',
  'layout.c',
  'layout_names.c',
  'npy.c',
  'npy_write.c',
  'pack.c',
  'philox.c',
  'poison.c',
  'recipe.c',
  'shape.c',
)
tensor_needs = [base_dep]
tensor_dep = declare_dependency(
  link_with: static_library('tensor', tensor_sources, dependencies: tensor_needs),
  dependencies: tensor_needs,
)
