base_sources = files(
  'arena.c',
  'diagnostics.c',
  'files.c',
  'hash.c',
  'parallel.c',
  'parcel.c',
  'process.c',
  'self.c',
  'table.c',
  'text.c',
  'words.c',
)
base_needs = [declare_dependency(include_directories: includes), libm, dependency('threads'), utf8proc, xxhash]
base_arguments = []
if cc.has_function('XXH3_64bits_withSeed_dispatch', dependencies: xxhash)
  base_arguments += '-DXXHASH_DISPATCHES'
endif
base_dep = declare_dependency(
  link_with: static_library('base', base_sources, c_args: base_arguments, dependencies: base_needs),
  dependencies: base_needs,
)
