# Plug-ins are compiled against this copy, which the program finds beside itself.
configure_file(input: 'kernel.h', output: 'kernel.h', copy: true, install_dir: headers_home)
