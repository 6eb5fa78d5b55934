"""The pytest plug-in. pytest imports it at every start, so it must not import NumPy or PyTorch."""

import pytest

# Installing opspec must not stop an older pytest, which lacks what the hooks use.
if int(pytest.__version__.partition(".")[0]) >= 8:
    from opspec._pytest_hooks import pytest_addoption as pytest_addoption
    from opspec._pytest_hooks import pytest_configure as pytest_configure
