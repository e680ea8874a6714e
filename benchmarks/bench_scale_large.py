"""The figures of bench_scale.py for 30 million pairs, which takes an hour and 40 GB of disk."""

from collections.abc import Iterator

import bench_scale
from harness import Result, Setting


def run(setting: Setting) -> Iterator[Result]:
    return bench_scale.run(setting, {"30M": 30_000_000})
