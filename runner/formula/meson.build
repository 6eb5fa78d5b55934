formula_sources = files(
  'build.c',
  'call.c',
  'formula.c',
  'gradient.c',
  'parse.c',
  'program.c',
  'rounding.c',
  'symbols.c',
  'token.c',
)
formula_needs = [operator_dep]
formula_dep = declare_dependency(
  link_with: static_library('formula', formula_sources, dependencies: formula_needs),
  dependencies: formula_needs,
)
