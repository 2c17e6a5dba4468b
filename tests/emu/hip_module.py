"""Launches the kernels of a code object on the emulator, as a user's program would: through HIP's module API
and under `kernelgate exec`.

This file is also that program. It imports little, so that it starts in milliseconds.
"""

import ctypes
import marshal
import sys
import time


def launch(kernel, grid, threads, arguments, lds_bytes=0):
    """Describes a launch. An argument is an int or a float of 32 bits, None for a null pointer, or anything
    with the buffer protocol, which is copied to the device and back."""
    plain = [value if isinstance(value, int | float | None) else bytes(value) for value in arguments]
    return kernel, (*grid, 1, 1)[:3], threads, lds_bytes, plain


def run_on_emulator(program, arch, code, launches, folder):
    """Returns the finished `exec`, with its JSON as its output. With that come the seconds and the buffers of
    each launch, or nothing if the runtime gave an error."""
    import subprocess

    request, answer = folder / "launches", folder / "buffers"
    request.write_bytes(marshal.dumps((code, launches)))
    answer.write_bytes(marshal.dumps([]))
    command = [program, "exec", "--device", f"emu-{arch}", "--json", "--out", folder / "results", "--"]
    command += [sys.executable, "-I", "-S", __file__, request, answer]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600, check=False)
    return done, marshal.loads(answer.read_bytes())


def carry_out(code, launches):
    hip = ctypes.CDLL("libamdhip64.so")

    def call(name, *arguments):
        if error := getattr(hip, name)(*arguments):
            raise RuntimeError(f"{name} returned {error}")

    def made_by(name, *arguments):
        handle = ctypes.c_void_p()
        call(name, ctypes.byref(handle), *arguments)
        return handle

    def on_device(value):
        if not isinstance(value, bytes):
            return {int: ctypes.c_int32, float: ctypes.c_float}.get(type(value), ctypes.c_void_p)(value)
        memory = made_by("hipMalloc", ctypes.c_size_t(len(value)))
        call("hipMemcpyHtoD", memory, value, ctypes.c_size_t(len(value)))
        return memory

    def taken_back(memory, size):
        buffer = ctypes.create_string_buffer(size)
        call("hipMemcpyDtoH", buffer, memory, ctypes.c_size_t(size))
        call("hipFree", memory)
        return buffer.raw

    module = made_by("hipModuleLoadData", code)
    for kernel, grid, threads, lds_bytes, arguments in launches:
        function = made_by("hipModuleGetFunction", module, kernel.encode())
        values = [on_device(value) for value in arguments]
        pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
        start = time.perf_counter()
        call("hipModuleLaunchKernel", function, *grid, threads, 1, 1, lds_bytes, None, pointers, None)
        call("hipDeviceSynchronize")
        seconds = time.perf_counter() - start
        pairs = zip(values, arguments, strict=True)
        yield seconds, [taken_back(memory, len(value)) for memory, value in pairs if isinstance(value, bytes)]


if __name__ == "__main__":
    with open(sys.argv[1], "rb") as request:
        results = list(carry_out(*marshal.load(request)))
    with open(sys.argv[2], "wb") as answer:
        marshal.dump(results, answer)
