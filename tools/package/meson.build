# What is installed besides the binaries. Every link is relative, so that the tree can be moved.
root = meson.project_source_root()
data = get_option('datadir')
manual = data / 'doc/opspec'
headers = get_option('includedir') / 'opspec'
# With a folder and a path after it, prints the way from the one to the other.
way = ['realpath', '--canonicalize-missing', '--no-symlinks', '--relative-to']
prefix = get_option('prefix')

# The folders that `opspec path` knows, and where each is installed.
shipped = {
  'specs': data / 'opspec/specs',
  'schemas': data / 'opspec/schemas',
  'docs': manual / 'docs',
  'examples': manual / 'examples',
}

install_data(root / 'README.md', root / 'CHANGELOG.md', install_dir: manual)
foreach source, target : shipped + {'ops/backends/python': backends_home / 'python/source'}
  caches = run_command('find', root / source, '-mindepth', '1', '-type', 'd', '-printf', '%P/__pycache__\n', check: true)
  install_subdir(
    root / source,
    install_dir: target,
    strip_directory: true,
    exclude_files: 'meson.build',
    exclude_directories: ['__pycache__'] + caches.stdout().split('\n'),
  )
endforeach

links = {
  get_option('bindir') / 'opspec': home / 'opspec',
  home / 'runner/include/opspec': headers,
  # The manual's pages link to these.
  manual / 'runner/include/opspec': headers,
  manual / 'schemas': shipped['schemas'],
  manual / 'specs': shipped['specs'],
}
foreach name, target : shipped
  links += {home / name: target}
  place = name == 'schemas' ? meson.project_build_root() / 'tools/schemas' : root / name
  run_command('ln', '-sfn', place, meson.project_build_root() / name, check: true)
endforeach
foreach link, target : links
  # Without the dot, meson would watch an installed program, and set the build up anew as it changes.
  relative = run_command(way, prefix / fs.parent(link), prefix / target + '/.', check: true)
  install_symlink(fs.name(link), install_dir: fs.parent(link), pointing_to: relative.stdout().strip())
endforeach

pkg_config = {'VERSION': meson.project_version()}
foreach name, target : {'INCLUDE': get_option('includedir'), 'SPECS': shipped['specs'], 'SCHEMAS': shipped['schemas']}
  pkg_config += {name: run_command(way, prefix / data / 'pkgconfig', prefix / target, check: true).stdout().strip()}
endforeach
configure_file(input: 'opspec.pc.in', output: 'opspec.pc', configuration: pkg_config, install_dir: data / 'pkgconfig')

if meson.can_run_host_binaries()
  custom_target(
    input: 'opspec.1.in',
    output: 'opspec.1',
    command: [opspec, 'man-page'],
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif

install_data('completion.bash', rename: 'opspec', install_dir: data / 'bash-completion/completions')
install_data('completion.zsh', rename: '_opspec', install_dir: data / 'zsh/site-functions')
install_data('completion.fish', rename: 'opspec.fish', install_dir: data / 'fish/vendor_completions.d')
