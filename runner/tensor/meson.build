tensor_sources = files(
  'attrs.c',
  'dtype.c',
  'fill.c',
  'layout.c',
  'layout_names.c',
  'pack.c',
  'packing.c',
  'philox.c',
  'pieces.c',
  'poison.c',
  'shape.c',
  'structure.c',
)
# What a worker does without.
tensor_file_sources = files(
  'array_file.c',
  'npy.c',
  'npy_write.c',
  'npz.c',
  'recipe.c',
  'safetensors.c',
  'stored_array.c',
)
tensor_needs = [base_dep, cjson, libzip]
tensor_dep = declare_dependency(
  link_with: static_library('tensor', tensor_sources, tensor_file_sources, dependencies: tensor_needs),
  dependencies: tensor_needs,
)
