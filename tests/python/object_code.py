"""This module reads the host code of an object file, function by function."""

import re
import struct

# Each function gets a section, and the code does not depend on what else the compiler has seen.
FLAGS = ["-O0", "-ffunction-sections", "-fdata-sections"]

# Unused headers have static objects too, such as that of <iostream>.
_INITIALISERS = re.compile(r"_GLOBAL__sub_I|__static_initialization|__sti____cudaRegisterAll")


def _text_at(table, start):
    return table[start : table.index(b"\0", start)]


def _stable(name):
    """nvcc puts a hash of the source's path and text into the names of local symbols."""
    return re.sub(r"(_GLOBAL__N__|_INTERNAL_)[0-9a-f]{8}", r"\1", name.decode())


def functions(path):
    """{name: (its machine code, what each relocation refers to)}, for a 64-bit ELF object."""
    data = path.read_bytes()
    (start,) = struct.unpack_from("<Q", data, 0x28)
    count, names_index = struct.unpack_from("<HH", data, 0x3C)
    headers = [struct.unpack_from("<IIQQQQII", data, start + 64 * i) for i in range(count)]
    contents = [data[header[4] : header[4] + header[5]] for header in headers]
    names = [_stable(_text_at(contents[names_index], header[0])) for header in headers]
    symbols = names.index(".symtab")

    def target(info, addend):
        name, _, section, value = struct.unpack_from("<IHHQ", contents[symbols], 24 * (info >> 32))
        if name:
            return _stable(_text_at(contents[headers[symbols][6]], name)), addend
        if names[section] != ".rodata":
            return names[section], addend
        # A literal is known by its value: a string, or a number of at least four bytes.
        rest = contents[section][value + addend + 4 :]
        return rest[: max(4, rest.find(b"\0"))]

    found = {
        name.removeprefix(".text."): (code, [])
        for name, code in zip(names, contents, strict=True)
        if name.startswith(".text.") and not _INITIALISERS.search(name)
    }
    for name, table in zip(names, contents, strict=True):
        if function := found.get(name.removeprefix(".rela.text.")):
            for offset, info, addend in struct.iter_unpack("<QQq", table):
                function[1].append((offset, target(info, addend)))
    return found


def differences(pruned, full):
    """The functions of the pruned build that the full one lacks or compiles otherwise, and the
    functions named `shape...` that it lacks."""
    ours, theirs = functions(pruned), functions(full)
    wanted = {name for name in theirs if "shape" in name}
    assert wanted, f"{full} holds nothing to compare"
    return sorted(name for name in {*ours, *wanted} if ours.get(name) != theirs.get(name))
