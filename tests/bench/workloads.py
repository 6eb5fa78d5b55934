"""Each workload, as opspec and as benchdnn are asked for it."""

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

    @property
    def cases(self) -> int:
        return sum(len(batch.problems) for batch in self.batches)


LINEAR = "--dir=FWD_I --tag=abx --alg=linear"


def small() -> Workload:
    sizes = list(product(range(1, 11), range(4, 14), range(4, 24)))
    resizes = [f"mb1ic{c}ih{h}iw{w}oh{h + 3}ow{w + 2}" for c, h, w in sizes]
    concats = [f"1x{c}x{h}x{w}:1x3x{h}x{w}" for c, h, w in sizes]
    softmaxes = [f"{c}x{h}x{w}" for c, h, w in sizes]
    batches = [
        Batch("resampling", LINEAR, resizes),
        Batch("concat", "--stag=abx:abx --dtag=abx --axis=1", concats),
        Batch("softmax", "--dir=FWD_I --stag=abx --axis=2", softmaxes),
    ]
    return Workload("small", "small.yaml", batches)


def large(name: str, driver: str, flags: str, problem: str) -> Workload:
    return Workload(name, f"large.yaml::{name}@onednn", [Batch(driver, flags, [problem])])


WORKLOADS = [
    small(),
    large("resize", "resampling", LINEAR, "mb8ic64ih112iw112oh224ow224"),
    large("matmul", "matmul", "--stag=ab --wtag=ab --dtag=ab", "1024x1024:1024x1024"),
    large("softmax", "softmax", "--dir=FWD_I --stag=abx --axis=1", "4096x4096"),
    large("relu", "eltwise", "--dir=FWD_I --alg=relu --alpha=0 --beta=0", "67108864"),
]
