"""Marks all that a 64-bit, little-endian shared library imports as weak.

usage: weaken_imports.py LIBRARY

A linker insists on finding what a program's libraries import. One with a system root of its own, as
conda's has, finds neither Jansson nor so new a C library, and would refuse to link against Belay.
The loader still demands each library and each version.
"""

import struct
import sys
from pathlib import Path

DYNAMIC_SYMBOLS, UNDEFINED, GLOBAL, WEAK = 11, 0, 1, 2


def weaken(image: bytearray) -> None:
    (table,) = struct.unpack_from("<Q", image, 0x28)
    header_size, count = struct.unpack_from("<HH", image, 0x3A)
    for header in range(table, table + count * header_size, header_size):
        kind, start, size, symbol_size = struct.unpack_from("<4xI16xQQ16xQ", image, header)
        if kind != DYNAMIC_SYMBOLS:
            continue
        for symbol in range(start, start + size, symbol_size):
            info, section = struct.unpack_from("<4xBxH", image, symbol)
            if section == UNDEFINED and info >> 4 == GLOBAL:
                image[symbol + 4] = WEAK << 4 | info & 0xF


def main() -> None:
    library = Path(sys.argv[1])
    image = bytearray(library.read_bytes())
    weaken(image)
    library.write_bytes(image)


main()
