"""Prints the devices that libcuda itself lists, as JSON. It shares no code with the product."""

from __future__ import annotations

import ctypes
import json
import sys
import uuid
from collections.abc import Iterator

_CAPABILITY = (75, 76)  # the CUdevice_attribute values for major and minor compute capability


def devices() -> Iterator[dict[str, str]]:
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError as absence:
        print(absence, file=sys.stderr)
        return
    count = ctypes.c_int()
    if error := cuda.cuInit(0) or cuda.cuDeviceGetCount(ctypes.byref(count)):
        print(f"libcuda gives error {error}", file=sys.stderr)
        return
    for index in range(count.value):
        name, identity = ctypes.create_string_buffer(256), ctypes.create_string_buffer(16)
        cuda.cuDeviceGetName(name, len(name), index)
        cuda.cuDeviceGetUuid(identity, index)
        numbers = [ctypes.c_int(), ctypes.c_int()]
        for number, attribute in zip(numbers, _CAPABILITY):
            cuda.cuDeviceGetAttribute(ctypes.byref(number), attribute, index)
        yield {
            "name": name.value.decode(),
            "capability": ".".join(str(number.value) for number in numbers),
            "id": f"GPU-{uuid.UUID(bytes=identity.raw)}",
        }


if __name__ == "__main__":
    print(json.dumps(list(devices())))
