report_page = custom_target(
  'report_page.c',
  input: 'page.html',
  output: 'report_page.c',
  depend_files: files(
    'details.js',
    'elements.js',
    'grid.js',
    'main.js',
    'model.js',
    'overview.js',
    'page.css',
    'picture.js',
  ),
  command: ['sh', files('embed.sh'), '@INPUT@'],
  capture: true,
)
