"""Teaches gdb to print Ascend C's tensors and 16-bit floats. Load it with `source`."""

# mypy: no-warn-unused-ignores
import struct
from collections.abc import Iterator
from typing import Any

import gdb.types  # type: ignore  # type stubs for gdb may not be installed


class Float16Printer:
    def __init__(self, value: Any, is_half: bool) -> None:
        bits = int(value["bits"])
        packed = struct.pack("<H", bits) if is_half else struct.pack("<I", bits << 16)
        (self.number,) = struct.unpack("<e" if is_half else "<f", packed)

    def to_string(self) -> str:
        return f"{self.number:.5g}"


class TensorPrinter:
    """A tensor is an array of its `size` elements; `set print elements` limits how many show."""

    def __init__(self, value: Any, name: str) -> None:
        self.name = name.removeprefix("AscendC::")
        self.data = value["data"]
        self.size = int(value["size"]) if int(self.data) else 0

    def to_string(self) -> str:
        if not int(self.data):
            return f"{self.name} with no buffer"
        if self.name.startswith("Global") and not self.size:
            return f"{self.name} at {int(self.data):#x}, of unstated size"
        return f"{self.name} of {self.size}"

    def children(self) -> Iterator[tuple[str, Any]]:
        packed = "int4b_t" in self.name
        for index in range(self.size):
            if packed:
                nibble = int(self.data[index // 2]["pair"]) >> index % 2 * 4 & 15
                yield f"[{index}]", (nibble ^ 8) - 8
            else:
                element = self.data[index]
                yield f"[{index}]", int(element) if element.type.sizeof == 1 else element

    def display_hint(self) -> str:
        return "array"


def find_printer(value: Any) -> Float16Printer | TensorPrinter | None:
    name: str = gdb.types.get_basic_type(value.type).tag or ""
    if name in ("half", "bfloat16_t"):
        return Float16Printer(value, name == "half")
    if name.startswith(("AscendC::LocalTensor<", "AscendC::GlobalTensor<")):
        return TensorPrinter(value, name)
    return None


class BlockIndex(gdb.Function):  # type: ignore
    """$block(): the block_idx of the block that this thread is running."""

    def invoke(self, *_: Any) -> Any:
        return gdb.parse_and_eval("(long) belay_block_idx")


gdb.pretty_printers.append(find_printer)
BlockIndex("block")
