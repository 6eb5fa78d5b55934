"""Each workload, as opspec and as its peer are asked for it."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

HERE = Path(__file__).resolve().parent


@dataclass
class Batch:
    """One process of benchdnn, which runs one driver at a time."""

    driver: str
    flags: str
    problems: list[str]


@dataclass
class Workload:
    name: str
    target: str  # for `opspec run`, from this folder
    batches: list[Batch]
    implementation: str = "onednn"  # beside benchdnn; `torch` is timed beside pytest

    @property
    def cases(self) -> int:
        return sum(len(batch.problems) for batch in self.batches)


LINEAR = "--dir=FWD_I --tag=abx --alg=linear"
SMALL_SIZES = list(product(range(1, 11), range(4, 14), range(4, 24)))


def small(name: str, implementation: str) -> Workload:
    resizes = [f"mb1ic{c}ih{h}iw{w}oh{h + 3}ow{w + 2}" for c, h, w in SMALL_SIZES]
    concats = [f"1x{c}x{h}x{w}:1x3x{h}x{w}" for c, h, w in SMALL_SIZES]
    softmaxes = [f"{c}x{h}x{w}" for c, h, w in SMALL_SIZES]
    batches = [
        Batch("resampling", LINEAR, resizes),
        Batch("concat", "--stag=abx:abx --dtag=abx --axis=1", concats),
        Batch("softmax", "--dir=FWD_I --stag=abx --axis=2", softmaxes),
    ]
    return Workload(name, "small.yaml", batches, implementation)


def large(name: str, driver: str, flags: str, problem: str) -> Workload:
    return Workload(name, f"large.yaml::{name}@onednn", [Batch(driver, flags, [problem])])


WORKLOADS = [
    small("small", "onednn"),
    small("torch", "torch"),
    large("resize", "resampling", LINEAR, "mb8ic64ih112iw112oh224ow224"),
    large("matmul", "matmul", "--stag=ab --wtag=ab --dtag=ab", "1024x1024:1024x1024"),
    large("conv", "conv", "--dir=FWD_I", "mb8ic64ih56oc64oh56kh3ph1"),
    large("softmax", "softmax", "--dir=FWD_I --stag=abx --axis=1", "4096x4096"),
    large("relu", "eltwise", "--dir=FWD_I --alg=relu --alpha=0 --beta=0", "67108864"),
]
