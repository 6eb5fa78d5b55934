judge_sources = files(
  'allowance.c',
  'check.c',
  'describe.c',
  'judge.c',
)
judge_needs = [operator_dep]
judge_dep = declare_dependency(
  link_with: static_library('judge', judge_sources, dependencies: judge_needs),
  dependencies: judge_needs,
)
