"""The zoo against its twins: weights files, ONNX, and speed on a card.

The twins are imported by the cases that use them, since that takes seconds.
"""

from collections.abc import Mapping

from harness import Case


def onnx(options: Mapping[str, str]) -> None:
    from twins.exported import check

    check(options["networks"].split(",") if "networks" in options else None)


def record_twins(_: Mapping[str, str]) -> None:
    from twins.record import record

    record()


def gpu(options: Mapping[str, str]) -> None:
    from twins.card import Card

    batch, runs = int(options.get("batch", 32)), int(options.get("runs", 20))
    Card(options.get("device", "cuda"), batch, runs).compare()


CASES = [
    Case("onnx", onnx, by_default=False),
    Case("record-twins", record_twins, by_default=False),
    Case("gpu", gpu, by_default=False),
]
