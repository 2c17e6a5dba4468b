"""Launches kernels of PTX through CUDA's driver API, as a user's program would, on a card or under
`kernelgate exec`.

This file is also that program. It imports little, so that it starts in milliseconds.
"""

import ctypes
import marshal
import sys
import time

MAX_DYNAMIC_SHARED, CLUSTER_DIMENSION = 8, 4


def launch(ptx, kernel, grid, threads, arguments, shared_bytes=0, cluster=1):
    """Describes a launch. An argument is an int or a float of 32 bits, None for a null pointer, a
    `tensor_map`, or anything with the buffer protocol, which is copied to the device and back."""
    plain = [value if isinstance(value, int | float | dict | None) else bytes(value) for value in arguments]
    return ptx, kernel, (*grid, 1, 1)[:3], threads, shared_bytes, cluster, plain


def tensor_map(argument, kind, sizes, strides, box, steps=None, swizzle=0, fills_nan=False):
    """A map of the buffer that is an earlier argument. The rest is as cuTensorMapEncodeTiled takes it."""
    steps = steps or [1] * len(sizes)
    return {"argument": argument, "fields": (kind, sizes, strides, box, steps, swizzle, int(fills_nan))}


def run_on_emulator(program, arch, launches, folder):
    """Returns the finished `exec`, with its JSON as its output. With that come the seconds and the buffers of
    each launch, or nothing if the driver gave an error."""
    import subprocess

    request, answer = folder / "launches", folder / "buffers"
    request.write_bytes(marshal.dumps(launches))
    answer.write_bytes(marshal.dumps([]))
    command = [program, "exec", "--device", f"emu-{arch}", "--json", "--out", folder / "results", "--"]
    command += [sys.executable, "-I", "-S", __file__, request, answer]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600, check=False)
    return done, marshal.loads(answer.read_bytes())


class LaunchConfig(ctypes.Structure):
    _fields_ = (
        ("numbers", ctypes.c_uint * 7),
        ("stream", ctypes.c_void_p),
        ("attributes", ctypes.c_void_p),
        ("count", ctypes.c_uint),
    )


class Driver:
    def __init__(self):
        self.library = ctypes.CDLL("libcuda.so.1")
        self.call("cuInit", 0)
        self.call("cuCtxSetCurrent", self.made_by("cuDevicePrimaryCtxRetain", 0))

    def call(self, name, *arguments):
        if error := getattr(self.library, name)(*arguments):
            raise RuntimeError(f"{name} returned {error}")

    def made_by(self, name, *arguments):
        handle = ctypes.c_void_p()
        self.call(name, ctypes.byref(handle), *arguments)
        return handle

    def encoded(self, memory, kind, sizes, strides, box, steps, swizzle, fill):
        room = ctypes.create_string_buffer(256)
        made = (ctypes.c_char * 128).from_buffer(room, -ctypes.addressof(room) % 128)
        wide, narrow = ctypes.c_uint64 * 5, ctypes.c_uint32 * 5
        shape = wide(*sizes), wide(*strides), narrow(*box), narrow(*steps)
        self.call("cuTensorMapEncodeTiled", made, kind, len(sizes), memory, *shape, 0, swizzle, 0, fill)
        return made

    def on_device(self, value, earlier):
        if isinstance(value, dict):
            return self.encoded(earlier[value["argument"]], *value["fields"])
        if not isinstance(value, bytes):
            return {int: ctypes.c_int32, float: ctypes.c_float}.get(type(value), ctypes.c_void_p)(value)
        memory = self.made_by("cuMemAlloc_v2", ctypes.c_size_t(len(value)))
        self.call("cuMemcpyHtoD_v2", memory, value, ctypes.c_size_t(len(value)))
        return memory

    def taken_back(self, memory, size):
        buffer = ctypes.create_string_buffer(size)
        self.call("cuMemcpyDtoH_v2", buffer, memory, ctypes.c_size_t(size))
        self.call("cuMemFree_v2", memory)
        return buffer.raw

    def run(self, ptx, kernel, grid, threads, shared_bytes, cluster, arguments):
        """The seconds that the launch took, and its buffers."""
        module = self.made_by("cuModuleLoadData", ptx.encode())
        function = self.made_by("cuModuleGetFunction", module, kernel.encode())
        self.call("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED, shared_bytes)
        values = []
        for value in arguments:
            values.append(self.on_device(value, values))
        pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
        attribute = (ctypes.c_uint * 18)(CLUSTER_DIMENSION, 0, cluster, 1, 1)
        numbers = (*grid, threads, 1, 1, shared_bytes)
        config = LaunchConfig(numbers, None, ctypes.addressof(attribute), int(cluster > 1))
        start = time.perf_counter()
        self.call("cuLaunchKernelEx", ctypes.byref(config), function, pointers, None)
        self.call("cuCtxSynchronize")
        seconds = time.perf_counter() - start
        self.call("cuModuleUnload", module)
        pairs = zip(values, arguments, strict=True)
        return seconds, [self.taken_back(at, len(value)) for at, value in pairs if isinstance(value, bytes)]


if __name__ == "__main__":
    driver = Driver()
    with open(sys.argv[1], "rb") as request:
        results = [driver.run(*one) for one in marshal.load(request)]
    with open(sys.argv[2], "wb") as answer:
        marshal.dump(results, answer)
