"""The cases of loads, stores and atomics in LDS, global, flat, scratch, buffer and scalar memory."""

import re
from dataclasses import dataclass

from .addressing import (
    BELOW,
    LOWERED_BASE,
    Addressing,
    buffer_addressings,
    buffer_descriptor,
    flat_addressings,
    global_addressings,
    scratch_addressings,
    scratch_buffer_addressing,
)
from .archs import Arch
from .functions import Alu, Mode, insert
from .inputs import draw
from .manual import Family, Instruction, manual_of
from .wave import MEMORY, MEMORY_BYTES_PER_LANE, Case, Kernel, Setting, Wave, register_range, words

DATA, DATA2 = 6, 10  # The result goes to v0.
# In any order of lanes, these leave the same value in memory.
COMMUTING = r".*_(add|sub|[su]?min|[su]?max|and|or|xor)(_x2|_[iub]\d+)?"


@dataclass
class Access:
    """A vector memory instruction, and the number of registers in each of its operands."""

    arch: Arch
    instruction: Instruction
    result: int
    data: int
    data2: int = 0
    data_register: int = DATA
    offsets: tuple = (0, 0)  # Those of an LDS instruction that has two addresses.
    contended: bool = False

    @property
    def element(self):
        """The type and count of the numbers that an atomic works on."""
        text = self.instruction.text
        if "_pk_" in self.instruction.name:
            return self.instruction.name.rpartition("_")[2], 2
        return re.search(r"MEM\[[^]]*\]\.(\w+)", text)[1], 1

    def targets(self, addressing, rng):
        """Each lane has a slot of its own, and aims 16 or 32 bytes into it."""
        slots, size = list(range(self.arch.lanes)), int(self.element[0].lstrip("iubf")) * self.element[1] // 8
        if addressing.setting != Setting.SCRATCH:
            slots = [rng.choice(slots)] * len(slots) if self.contended else rng.sample(slots, len(slots))
        if addressing.uniform or self.contended:
            return [
                MEMORY_BYTES_PER_LANE * slot + (addressing.added if addressing.uniform else 16)
                for slot in slots
            ]
        if "64" in self.instruction.name[:-2] and any(
            self.offsets
        ):  # Its offsets are in steps of 64 elements.
            return [8 * slot for slot in slots]
        small = [0] if size >= 4 else range(0, 4, size)
        return [MEMORY_BYTES_PER_LANE * slot + rng.choice([16, 32]) + rng.choice(small) for slot in slots]

    def start(self, kernel, addressing, rng):
        wave = Wave(
            kernel, rng, rng.choice([None, rng.getrandbits(kernel.lanes) | rng.getrandbits(kernel.lanes)])
        )
        wave.scc = 1
        wave.set_sgprs(4, 32, addressing.scalar)
        targets = self.targets(addressing, rng)
        wave.fill(4, 64, [addressing.registers(lane, target) for lane, target in enumerate(targets)])
        if "tmp" in self.instruction.text and not any(
            self.offsets
        ):  # An atomic. A third of its operands are equal.
            type, count = self.element
            width = int(type.lstrip("iubf")) * count
            old = draw(rng, type, kernel.lanes, count)
            for target, value in zip(targets, old, strict=True):
                wave.memory = insert(wave.memory, 8 * target, width, value)
            places = [*range(self.data_register, self.data_register + self.data, width // 32), DATA2]
            for register in places:
                drawn = zip(old, *(draw(rng, type, kernel.lanes, count) for _ in range(2)), strict=True)
                wave.fill(register, width, [rng.choice(choices) for choices in drawn])
        return wave, targets

    def execute(self, wave, targets, addressing):
        name = self.instruction.name
        # The MI200 manual: its L2 cache always flushes the denormals of an f32 sum.
        flushes = self.arch.name == "gfx90a" and name.endswith("atomic_add_f32")
        alu = Alu(manual_of(self.arch.family), self.arch.formats, Mode(denormals=(0 if flushes else 3, 3)))
        reach = 1 << 8 * (MEMORY_BYTES_PER_LANE if not any(self.offsets) else wave.kernel.memory_bytes)
        # The pseudocode sees the memory from the lane's target on.
        places = dict(ADDR=0, ADDR_BASE=0, OFFSET=0, OFFSET0=self.offsets[0], OFFSET1=self.offsets[1])
        for lane in wave.active():
            registers, offset = wave.vgprs[lane], 8 * targets[lane]
            # Out of a buffer's range, a load reads zeros and a store is dropped.
            valid = (
                reach - 1
                if addressing.limit is None
                else min(reach, 1 << max(8 * addressing.limit - offset, 0)) - 1
            )
            seen = wave.memory >> offset & valid
            data = words(registers, self.data_register, self.data)
            # With ECC, which CDNA cards have on, a 16-bit load clears the other half of its register.
            old = 0 if self.arch.family == Family.CDNA else words(registers, 0, self.result)
            bound = {"DATA": data, "DATA2": words(registers, DATA2, self.data2), "RETURN_DATA": old}
            after = self.instruction.run(alu, MEM=seen, VDATA=data if self.data else old, **bound, **places)
            wave.memory ^= ((after["MEM"] ^ seen) & valid) << offset
            if self.result:
                loaded = after.get("RETURN_DATA", after.get("VDATA"))
                wave.vgprs[lane] = insert(registers, 0, 32 * self.result, int(loaded))

    def case(self, addressing, operands, flags=""):
        kernel = Kernel(self.arch.lanes, addressing.setting)

        def states(rng, encoding):
            wave, targets = self.start(kernel, addressing, rng)
            yield wave
            self.execute(wave, targets, addressing)
            yield wave

        name = self.instruction.name
        line = f"{name} {', '.join(operands)}{addressing.rest} {flags}"
        feature = "contended" if self.contended else f"{name.partition('_')[0]}_{addressing.name}"
        return Case(
            name,
            feature,
            line,
            kernel,
            states,
            addressing.before,
            format=self.arch.formats.get(self.element[0]),
        )

    def texts(self):
        """Those of the result and of the data, each as a list that may be empty."""
        places = [(0, self.result), (self.data_register, self.data), (DATA2, self.data2)]
        result, *data = ([register_range("v", first, count)] * bool(count) for first, count in places)
        return result, data[0] + data[1]


def registers_of(instruction, *names):
    return next((instruction.fields[name].registers for name in names if name in instruction.fields), 0)


def lds_cases(arch, instruction, rng, share):
    counts = [registers_of(instruction, name) for name in ("vdst", "data0", "data1")]
    for contended in [False, True][: 1 + instruction.matches(COMMUTING)]:
        access = Access(arch, instruction, *counts, contended=contended)
        offset = 16 * rng.randrange(4096)
        addressing = Addressing("offset", Setting.LDS, "v4", f" offset:{offset}", offset)
        if "OFFSET0" in instruction.text:
            access.offsets = rng.choice([(0, 2), (3, 1)])
            addressing = Addressing(
                "two_addresses", Setting.LDS, "v4", " offset0:{} offset1:{}".format(*access.offsets), 0
            )
        result, data = access.texts()
        yield access.case(addressing, [*result, "v4", *data])


def addressings_of(arch, instruction, rng):
    space, atomic = instruction.name.partition("_")[0], "atomic" in instruction.name
    if space == "buffer":
        return list(buffer_addressings(arch, rng, whole=atomic))
    found = list(
        {"global": global_addressings, "flat": flat_addressings, "scratch": scratch_addressings}[space](
            arch, rng
        )
    )
    # Atomics do not work in scratch memory, and those on floats differ in LDS.
    return (
        found[: 1 + ("_f" not in instruction.name and "_bf" not in instruction.name)]
        if atomic and space == "flat"
        else found
    )


def vector_memory_cases(arch, instruction, rng, share):
    name, buffer = instruction.name, instruction.name.startswith("buffer")
    size = registers_of(instruction, "data", "vsrc", "vdata", "vdst")
    if "load" in name:
        size = registers_of(instruction, "vdst", "vdata")
    returning = {"gfx942": "sc0", "gfx950": "sc0", "gfx1201": "th:TH_ATOMIC_RETURN"}.get(arch.name, "glc")
    addressings = addressings_of(arch, instruction, rng)
    trials = [(addressing, "load" in name or "atomic" in name, False) for addressing in addressings]
    if "atomic" in name:
        trials.append((addressings[0], False, instruction.matches(COMMUTING)))
    elif buffer and size == 1 and arch.name == "gfx90a":
        trials.append((scratch_buffer_addressing(), "load" in name, False))
    for addressing, returns, contended in trials:
        result = size // 2 if "cmpswap" in name else size
        access = Access(arch, instruction, result * returns, size * ("load" not in name), contended=contended)
        access.data_register = 0 if buffer else DATA
        result, data = access.texts()
        operands = [*(data or result), addressing.vector] if buffer else [*result, addressing.vector, *data]
        yield access.case(addressing, operands, returning * (returns and "atomic" in name))


def scalar_memory_cases(arch, instruction, rng, share):
    """The offset is a constant, a register, or both. A buffer's range ends inside the last of these."""
    count, name, kernel = (
        registers_of(instruction, "sdata"),
        instruction.name,
        Kernel(arch.lanes, Setting.GLOBAL),
    )
    buffer = "buffer" in name
    for feature in ("constant", "register", "both"):
        target = 4 * rng.randrange(8, 256)
        offset = target if buffer else target + BELOW
        text, scalar = {
            "constant": (offset, 0),
            "register": ("s20", offset),
            "both": ("s20 offset:16", offset - 16),
        }[feature]
        limit = target + 4 * (count // 2) if buffer and feature == "both" else kernel.memory_bytes

        def states(rng, encoding, target=target, scalar=scalar, limit=limit):
            wave = Wave(kernel, rng)
            wave.scc = 1
            wave.set_sgprs(20, 32, scalar)
            yield wave
            alu = Alu(manual_of(arch.family), arch.formats, Mode())
            wave.set_sgprs(
                0, 32 * count, instruction.run(alu, MEM=wave.memory % (1 << 8 * limit), ADDR=target)["SDATA"]
            )
            yield wave

        line = f"{name} {register_range('s', 0, count)}, {'s[48:51]' if buffer else 's[48:49]'}, {text}"
        before = buffer_descriptor(arch, limit) if buffer else LOWERED_BASE
        yield Case(name, f"scalar_{feature}", line, kernel, states, before)


def load_to_lds_cases(arch, name, rng):
    """CDNA's loads that put each lane's data at M0 + offset + 4 * lane in LDS, or 16 * lane if it is over 4
    bytes."""
    if arch.family != Family.CDNA:
        return
    kernel, load = Kernel(arch.lanes, Setting.LDS), manual_of(arch.family).get(name.replace("_lds", ""))
    count = registers_of(load, "vdst", "vdata")
    limit = 2048 if name.startswith("buffer") else kernel.memory_bytes

    def states(rng, encoding):
        wave = Wave(kernel, rng, rng.choice([None, rng.getrandbits(kernel.lanes)]))
        wave.scc, wave.m0 = 1, 512
        targets = [16 * rng.randrange(1, 250) for _ in range(kernel.lanes)]
        wave.fill(4, 32, [target - 16 for target in targets])
        yield wave
        alu, memory = Alu(manual_of(arch.family), arch.formats, Mode()), wave.memory % (1 << 8 * limit)
        for lane in wave.active():
            loaded = load.run(alu, MEM=memory, ADDR=targets[lane])["VDATA"]
            wave.memory = insert(
                wave.memory, 8 * (wave.m0 + 16 + lane * (4 if count == 1 else 16)), 32 * count, loaded
            )
        yield wave

    if name.startswith("buffer"):
        before = buffer_descriptor(arch, limit)
        yield Case(name, "load_to_lds", f"{name} v4, s[48:51], 0 offen offset:16 lds", kernel, states, before)
    else:
        yield Case(name, "load_to_lds", f"{name} v4, {MEMORY} offset:16", kernel, states)
