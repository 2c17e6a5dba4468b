"""The cases of conversions whose operands fill more registers than a wave's state has.

They go through memory: each lane's first 128 bytes are the sources, and the next 128 are the destination.
"""

from .functions import Alu, Mode, insert
from .inputs import draw, scales
from .kernels import PAUSE, wait_for_all
from .manual import manual_of
from .wave import MEMORY, WIDE_BYTES_PER_LANE, Case, Kernel, Setting, Wave, register_range

SOURCES, DESTINATION, END = 40, 72, 104


def with_every_lane(arch, template):
    """Moves v40 to v103, 16 bytes at a time."""
    moves = [
        template.format(register_range("v", first, 4)) + f", {MEMORY} offset:{4 * (first - SOURCES)}"
        for first in range(SOURCES, END, 4)
    ]
    start = [
        "s_mov_b64 s[48:49], exec",
        "s_mov_b64 exec, -1",
        f"v_mul_u32_u24 v12, {WIDE_BYTES_PER_LANE}, v20",
    ]
    return "\n".join([*start, PAUSE, *moves, wait_for_all(arch), "s_mov_b64 exec, s[48:49]"])


def wide_cases(arch, instruction, rng, share):
    kernel, result = Kernel(arch.lanes, Setting.WIDE), instruction.fields["vdst"]
    operands = [instruction.fields[name] for name in ("src0", "src1", "src2") if name in instruction.fields]
    # A wide operand follows the one before it. The random bits and the scale are among the wave's state.
    places = [SOURCES + 16 * n if operand.count > 1 else 4 + n for n, operand in enumerate(operands)]

    def states(rng, encoding):
        wave = Wave(kernel, rng, rng.getrandbits(64) & rng.getrandbits(64))
        columns = [draw(rng, operand.type, kernel.lanes, operand.count) for operand in operands[:-1]]
        columns.append(scales(rng, kernel.lanes))
        for operand, place, column in zip(operands, places, columns, strict=True):
            if place < SOURCES:
                wave.fill(place, 32, column)
                continue
            for lane, value in enumerate(column):
                offset = 8 * WIDE_BYTES_PER_LANE * lane + 32 * (place - SOURCES)
                wave.memory = insert(wave.memory, offset, operand.bits, value)
        yield wave
        alu = Alu(manual_of(arch.family), arch.formats, Mode())
        for lane in wave.active():
            after = instruction.run(alu, **{f"S{n}": column[lane] for n, column in enumerate(columns)})
            offset = 8 * WIDE_BYTES_PER_LANE * lane + 32 * (DESTINATION - SOURCES)
            wave.memory = insert(wave.memory, offset, result.bits, after["D0"])
        yield wave

    pairs = zip([DESTINATION, *places], [result, *operands], strict=True)
    line = f"{instruction.name} " + ", ".join(register_range("v", at, each.registers) for at, each in pairs)
    before = with_every_lane(arch, "global_load_dwordx4 {}, v12")
    after = with_every_lane(arch, "global_store_dwordx4 v12, {}")
    yield Case(instruction.name, "wide", line, kernel, states, before, after, arch.formats[result.type])
