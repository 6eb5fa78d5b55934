# The schema of specs is generated. The written ones lie beside it, since one of them refers to it.
foreach name : ['report.schema.json', 'rules.schema.json']
  run_command('ln', '-sfn', root / 'schemas' / name, meson.current_build_dir() / name, check: true)
endforeach

if meson.can_run_host_binaries()
  custom_target(
    output: 'spec.schema.json',
    command: executable('generate', 'generate.c', dependencies: [spec_dep, ops_dep, cjson]),
    capture: true,
    install: true,
    install_dir: shipped['schemas'],
  )
endif
