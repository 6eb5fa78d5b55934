"""The plug-in that runs whichever of the scoreboard's kernels the option `kernel` names."""

import functools
import inspect
import os

import kit
import numpy as np

OPTIONS = ("kernel", "dtype")

_kernels = kit.load(os.environ["SCOREBOARD_KERNELS"]).kernels
_signature = functools.cache(inspect.signature)


def _load(value):
    if isinstance(value, list):
        return [_load(item) for item in value]
    is_narrow = isinstance(value, np.ndarray) and value.dtype in (kit.F16, kit.BF16)
    return value.astype(kit.F32) if is_narrow else value


def _flatten(result):
    if isinstance(result, tuple | list):
        return [item for part in result for item in _flatten(part)]
    return [result]


def _run(*, options, out, outputs, **raw):
    function = _kernels[options["kernel"]].function
    given = {name: _load(value) for name, value in raw.items()}
    extras = {"out": out, "outputs": outputs, "raw": raw, "dtype": kit.DTYPES[options["dtype"]]}
    named = _signature(function).parameters
    takes_all = any(one.kind == one.VAR_KEYWORD for one in named.values())
    arguments = {name: value for name, value in given.items() if takes_all or name in named}
    with np.errstate(all="ignore"):
        result = function(**arguments, **{name: extras[name] for name in extras if name in named})
        if result is None:
            return None
        results, wanted = _flatten(result), [output for output in outputs if output]
        if len(results) != len(wanted):
            pairs = zip(results, outputs, strict=False)
            results = [item for item, output in pairs if output]
        pairs = zip(results, wanted, strict=True)
        return [np.asarray(item).astype(output.dtype) for item, output in pairs]


globals().update({kernel.op: _run for kernel in _kernels.values()})
