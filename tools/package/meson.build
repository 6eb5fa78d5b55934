# What is installed besides the binaries. Every link is relative, so that the tree can be moved.
root = meson.project_source_root()
data = get_option('wheel') ? home : get_option('datadir') / 'opspec'
manual = get_option('wheel') ? home : get_option('datadir') / 'doc/opspec'

# The folders that `opspec path` knows, and where each is installed.
shipped = {
  'specs': data / 'specs',
  'schemas': data / 'schemas',
  'docs': manual / 'docs',
  'examples': manual / 'examples',
}
folders = shipped + {'ops/backends/python': backends_home / 'python/source'}
if get_option('wheel')
  folders += {'runner/python/opspec': python_package}
endif

install_data(root / 'README.md', root / 'CHANGELOG.md', install_dir: manual)
foreach source, target : folders
  caches = run_command('find', root / source, '-mindepth', '1', '-type', 'd', '-printf', '%P/__pycache__\n', check: true)
  install_subdir(
    root / source,
    install_dir: target,
    strip_directory: true,
    exclude_files: 'meson.build',
    exclude_directories: ['__pycache__'] + caches.stdout().split('\n'),
  )
endforeach

foreach name : shipped.keys()
  place = name == 'schemas' ? meson.project_build_root() / 'tools/schemas' : root / name
  run_command('ln', '-sfn', place, meson.project_build_root() / name, check: true)
endforeach

# A wheel holds no links, and nothing outside its package.
if get_option('wheel')
  subdir_done()
endif

share = get_option('datadir')
prefix = get_option('prefix')
# With a folder and a path after it, prints the way from the one to the other.
way = ['realpath', '--canonicalize-missing', '--no-symlinks', '--relative-to']

links = {
  get_option('bindir') / 'opspec': home / 'opspec',
  home / 'runner/include/opspec': headers_home,
  # The manual's pages link to these.
  manual / 'runner/include/opspec': headers_home,
  manual / 'schemas': shipped['schemas'],
  manual / 'specs': shipped['specs'],
}
foreach name, target : shipped
  links += {home / name: target}
endforeach
foreach link, target : links
  # Without the dot, meson would watch an installed program, and set the build up anew as it changes.
  relative = run_command(way, prefix / fs.parent(link), prefix / target + '/.', check: true)
  install_symlink(fs.name(link), install_dir: fs.parent(link), pointing_to: relative.stdout().strip())
endforeach

pkg_config = {'VERSION': meson.project_version()}
foreach name, target : {'INCLUDE': get_option('includedir'), 'SPECS': shipped['specs'], 'SCHEMAS': shipped['schemas']}
  pkg_config += {name: run_command(way, prefix / share / 'pkgconfig', prefix / target, check: true).stdout().strip()}
endforeach
configure_file(input: 'opspec.pc.in', output: 'opspec.pc', configuration: pkg_config, install_dir: share / 'pkgconfig')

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

install_data('completion.bash', rename: 'opspec', install_dir: share / 'bash-completion/completions')
install_data('completion.zsh', rename: '_opspec', install_dir: share / 'zsh/site-functions')
install_data('completion.fish', rename: 'opspec.fish', install_dir: share / 'fish/vendor_completions.d')
