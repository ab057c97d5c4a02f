"""Teaches gdb to print Ascend C's tensors, queues and 16-bit floats. Load it with `source`."""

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


def is_packed(data: Any) -> bool:
    return "int4b_t" in str(data.type.strip_typedefs().target().strip_typedefs())


def element_at(data: Any, index: int) -> Any:
    if is_packed(data):
        nibble = int(data[index // 2]["pair"]) >> index % 2 * 4 & 15
        return (nibble ^ 8) - 8
    element = data[index]
    return int(element) if element.type.sizeof == 1 else element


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
        for index in range(self.size):
            yield f"[{index}]", element_at(self.data, index)

    def display_hint(self) -> str:
        return "array"


class QueuePrinter:
    def __init__(self, value: Any) -> None:
        self.queue = value["queue"]

    def to_string(self) -> str:
        buffers, length, head = (int(self.queue[f]) for f in ("buffer_count", "length", "head"))
        if not buffers:
            return "queue with no buffers"
        ids = (int(self.queue["ids"][(head + i) % 64]) for i in range(length))
        waiting = ", ".join(f"#{each - int(self.queue['first_id'])}" for each in ids)
        return f"queue of {buffers} buffers; enqueued: {waiting or 'none'}"


def find_printer(value: Any) -> Float16Printer | TensorPrinter | QueuePrinter | None:
    name: str = gdb.types.get_basic_type(value.type).tag or ""
    if name in ("half", "bfloat16_t"):
        return Float16Printer(value, name == "half")
    if name.startswith(("AscendC::LocalTensor<", "AscendC::GlobalTensor<")):
        return TensorPrinter(value, name)
    if name.startswith(("AscendC::TQue<", "AscendC::TQueBind<")):
        return QueuePrinter(value)
    return None


class BlockIndex(gdb.Function):  # type: ignore
    """$block(): the block_idx of the block that this thread is running."""

    def invoke(self, *_: Any) -> Any:
        return gdb.parse_and_eval("(long) belay_block_idx")


class InstanceIndex(gdb.Function):  # type: ignore
    """$instance(): what GetBlockIdx() gives, which in a mixed kernel counts vector cores."""

    def invoke(self, *_: Any) -> Any:
        return gdb.parse_and_eval("(unsigned) belay_instance_idx")


def fractal_index(layout: str, row: int, column: int, shape: tuple[int, int], width: int) -> int:
    """Where an element lies. `width` is the number of elements in a block of 32 bytes."""
    if layout == "ZN":
        return fractal_index("NZ", column, row, (shape[1], shape[0]), width)
    if layout == "ZZ":
        fractal = row // 16 * -(-shape[1] // width) + column // width
        return (fractal * 16 + row % 16) * width + column % width
    width = 16 if layout == "L0C" else width
    return (column // width * -(-shape[0] // 16) * 16 + row) * width + column % width


class Fractals(gdb.Command):  # type: ignore
    """fractals TENSOR ROWS COLUMNS [NZ|ZZ|ZN|L0C]: prints a tensor in fractals as a matrix.

    The default layout is the usual one for the tensor's position."""

    def invoke(self, arguments: str, _from_tty: bool) -> None:
        words = gdb.string_to_argv(arguments)
        if len(words) < 3 or words[3:] not in ([], ["NZ"], ["ZZ"], ["ZN"], ["L0C"]):
            raise gdb.GdbError("usage: fractals TENSOR ROWS COLUMNS [NZ|ZZ|ZN|L0C]")
        tensor, rows, columns = map(gdb.parse_and_eval, words[:3])
        shape, data = (int(rows), int(columns)), tensor["data"]
        position = str(tensor["position"]) if "LocalTensor" in str(tensor.type) else ""
        usual = {"A2": "ZZ", "B2": "ZN", "CO1": "L0C"}.get(position.rpartition(":")[2], "NZ")
        layout = words[3] if words[3:] else usual
        width = 64 if is_packed(data) else 32 // data[0].type.sizeof
        print(f"{layout}, {shape[0]} by {shape[1]}")
        for row in range(shape[0]):
            places = (fractal_index(layout, row, c, shape, width) for c in range(shape[1]))
            print(" ".join(f"{element_at(data, place)!s:>8}" for place in places))


Fractals("fractals", gdb.COMMAND_DATA)
gdb.pretty_printers.append(find_printer)
BlockIndex("block")
InstanceIndex("instance")
gdb.execute("macro define GetBlockIdx() $instance()")
# So that `step` goes only into the kernel's own functions.
gdb.execute(
    "skip -rfunction ^(AscendC::|belay::|belay_|half::|bfloat16_t::|__[a-z]+san_)", to_string=True
)
for folder in (
    "ascendc/library",
    "ascendc/library/high_level",
    "include/belay",
    "src/ascendc/core",
):
    gdb.execute(f"skip -gfile */{folder}/*", to_string=True)
