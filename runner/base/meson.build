base_sources = files(
  'arena.c',
  'diagnostics.c',
  'files.c',
  'memfile.c',
  'narrow.c',
  'pages.c',
  'parallel.c',
  'process.c',
  'self.c',
  'stamp.c',
  'table.c',
  'text.c',
  'words.c',
)
base_needs = [declare_dependency(include_directories: includes), libm, dependency('threads'), utf8proc, xxhash]
base_dep = declare_dependency(
  link_with: static_library('base', base_sources, dependencies: base_needs),
  dependencies: base_needs,
)
