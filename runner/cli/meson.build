cli_sources = files(
  'check.c',
  'compile.c',
  'flags.c',
  'impls.c',
  'list.c',
  'machine.c',
  'main.c',
  'new.c',
  'ops.c',
  'plugins.c',
  'run.c',
  'session.c',
)
