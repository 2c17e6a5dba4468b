"""One way to write a vector ALU instruction: its text, and what its operands and modifiers do around the
pseudocode.

The rules are those of the ISA manuals' chapter on the vector ALU, and of LLVM's "Syntax of AMDGPU Instruction
Modifiers".
"""

import re
from dataclasses import dataclass, field, replace
from enum import Enum

from .archs import Arch
from .corrections import ERROR_BOUNDS, FIXED_DENORMALS, KEEP_DENORMAL_INPUTS
from .functions import Alu, Mode, insert, signed
from .inputs import draw, exact_pool, pool, scales
from .lanes import Dpp
from .manual import Family, Instruction, Operand, manual_of
from .reals import OCP_FORMATS, ONE, ZERO, Real
from .wave import Case, Kernel, Wave, register_range, words

SOURCE_REGISTERS = (4, 6, 8)  # Vector or scalar. The result goes to register 0.
MASK_OUT, MASK_IN = 2, 12
# The offset and width of each of SDWA's selections.
SELECTIONS = {f"BYTE_{n}": (8 * n, 8) for n in range(4)} | {
    "WORD_0": (0, 16),
    "WORD_1": (16, 16),
    "DWORD": (0, 32),
}
OMODS = {"mul:2": 1, "mul:4": 2, "div:2": -1}


class Place(Enum):
    VGPR = "v"
    SGPR = "s"
    CONSTANT = "a constant"
    M0 = "m0"
    VCC = "vcc_lo"
    EXEC = "exec_lo"


class Unused(Enum):
    """What SDWA does with the rest of the destination."""

    PAD = "UNUSED_PAD"
    SEXT = "UNUSED_SEXT"
    PRESERVE = "UNUSED_PRESERVE"


@dataclass
class Source:
    operand: Operand
    register: int
    place: Place = Place.VGPR
    constant: tuple = ("", 0)  # Its text and its bits.
    high: bool = False  # The half that a 16-bit operand reads.
    abs: bool = False
    neg: bool = False
    selection: str = "DWORD"
    sext: bool = False
    # For the low and the high result of a packed instruction. For v_fma_mix: the half, and whether it is an
    # f16.
    op_sel: tuple = (0, 1)
    neg_packed: tuple = (0, 0)

    def text(self, true16):
        text = self.constant[0] if self.place == Place.CONSTANT else self.place.value
        if self.place in (Place.VGPR, Place.SGPR):
            text = register_range(text, self.register, self.operand.registers)
        if true16 and self.place == Place.VGPR and self.operand.bits == 16:
            text += ".h" if self.high else ".l"
        for name, applied in (("sext", self.sext), ("abs", self.abs), ("neg", self.neg)):
            text = f"{name}({text})" if applied else text
        return text

    def raw(self, wave):
        """Its registers in each lane."""
        if self.place == Place.VGPR:
            offset, mask = 32 * self.register, (1 << 32 * self.operand.registers) - 1
            return [lane >> offset & mask for lane in wave.vgprs]
        value = {
            Place.SGPR: words(wave.sgprs, self.register, self.operand.registers),
            Place.CONSTANT: self.constant[1],
            Place.M0: wave.m0,
            Place.VCC: words(wave.vcc, 0),
            Place.EXEC: words(wave.exec, 0),
        }[self.place]
        return [value] * len(wave.vgprs)


@dataclass
class Form:
    arch: Arch
    instruction: Instruction
    short: bool  # The 32-bit encoding.
    lanes: int
    sources: list = field(init=False)
    destination: int = 0
    destination_high: bool = False
    literal: int = 0  # The K of v_fmaak and its like.
    clamp: bool = False
    omod: str = ""
    dpp: Dpp | None = None
    sdwa: tuple | None = None  # The destination's selection, and an Unused.
    selector: str = ""  # Bits that the pseudocode reads as OPSEL or as a truth table, as text.
    table: int = 0
    mode: Mode = field(default_factory=Mode)
    set_mode: str = ""  # Without it, the kernel's descriptor sets the mode.
    every_lane: bool = False

    def __post_init__(self):
        name, fields = self.instruction.name, self.instruction.fields
        operands = [fields[field] for field in ("src0", "src1", "src2") if field in fields]
        if self.instruction.matches(
            "v_cmpx?_class.*|v_ldexp_f16"
        ):  # The table gives the first source's type twice.
            operands[1] = Operand(f"i{operands[1].bits}", 1, operands[1].bits)
        self.sources = [
            Source(o, r) for o, r in zip(operands, SOURCE_REGISTERS, strict=False) if o.type != "m64"
        ]
        self.reads_mask = len(self.sources) < len(operands)
        self.compares = name.startswith("v_cmp")
        self.result = None if self.compares else fields["vdst"]
        self.writes_mask = "sdst" in fields or (
            self.compares and (self.cdna or not name.startswith("v_cmpx"))
        )
        self.scalar_result = name.startswith("v_s_")
        self.mixed = "_mix" in name
        self.packed = "VOP3P" in self.instruction.encodings and not self.mixed
        for source in self.sources:
            source.place = Place.SGPR if self.scalar_result else Place.VGPR
            if self.mixed:
                source.operand, source.op_sel = Operand("f32", 1, 32), (0, 0)
        if self.mixed:
            self.result = Operand(name[-3:], 1, 32)

    @property
    def cdna(self):
        return self.arch.family == Family.CDNA

    @property
    def has_short_encoding(self):
        return not self.instruction.encodings.keys().isdisjoint({"VOP1", "VOP2", "VOPC"})

    @property
    def format(self):
        return self.result and self.arch.formats.get(self.result.type)

    def mask_text(self, register):
        if self.short:
            return "vcc" if self.lanes == 64 else "vcc_lo"
        return register_range("s", register, self.lanes // 32)

    def operand_texts(self):
        true16, name = not self.cdna, self.instruction.name
        texts = [source.text(true16) for source in self.sources]
        if k := re.match(r"v_(?:fma|mad)([am])k", name):
            texts.insert(1 if k[1] == "m" else 2, hex(self.literal))
        heads = [self.mask_text(MASK_OUT)] * self.writes_mask
        if self.result:
            place = Place.SGPR if self.scalar_result else Place.VGPR
            heads.insert(
                0, Source(self.result, self.destination, place, high=self.destination_high).text(true16)
            )
        return heads + texts + [self.mask_text(MASK_IN)] * self.reads_mask

    def modifier_texts(self):
        texts = [self.selector]
        if (
            self.cdna
            and not self.selector
            and (self.destination_high or any(source.high for source in self.sources))
        ):
            texts.append(
                f"op_sel:{[int(source.high) for source in self.sources] + [int(self.destination_high)]}"
            )
        lists = {
            "op_sel": ([source.op_sel[0] for source in self.sources], 0),
            "op_sel_hi": ([source.op_sel[1] for source in self.sources], int(not self.mixed)),
            "neg_lo": ([source.neg_packed[0] for source in self.sources], 0),
            "neg_hi": ([source.neg_packed[1] for source in self.sources], 0),
        }
        texts += [f"{name}:{bits}" for name, (bits, default) in lists.items() if set(bits) != {default}]
        texts += ["clamp" * self.clamp, self.omod, self.dpp and self.dpp.text]
        if self.sdwa and self.result and self.sources[0].operand.type not in ("fp8", "bf8"):
            texts.append(f"dst_sel:{self.sdwa[0]} dst_unused:{self.sdwa[1].value}")
        if self.sdwa:
            texts += [f"src{n}_sel:{source.selection}" for n, source in enumerate(self.sources)]
        return filter(None, texts)

    def text(self):
        if self.sdwa:
            suffix = "_sdwa"
        elif self.dpp:
            suffix = "_dpp" if self.short else "_e64_dpp"
        else:
            suffix = "_e32" if self.short else "_e64" * self.has_short_encoding
        if self.literal:
            suffix = ""
        return " ".join(
            [self.instruction.name + suffix, ", ".join(self.operand_texts()), *self.modifier_texts()]
        )

    def case(self, feature):
        kernel = Kernel(self.lanes) if self.set_mode else Kernel(self.lanes, mode=self.mode)

        def states(rng, encoding):
            wave = self.start(kernel, rng)
            yield wave
            self.execute(wave, encoding)
            yield wave

        ulps = self.instruction.lookup(ERROR_BOUNDS, 0)
        return Case(
            self.instruction.name, feature, self.text(), kernel, states, self.set_mode, "", self.format, ulps
        )

    def start(self, kernel, rng):
        """Most cases have half their lanes inactive, or more."""
        exec = rng.getrandbits(self.lanes) | 1 << rng.randrange(self.lanes)
        if self.dpp:
            exec = rng.choice([None, exec])
        elif self.lanes == 64:
            exec &= rng.getrandbits(64) | exec & -exec
        wave = Wave(kernel, rng, None if self.every_lane else exec)
        self.fill(wave, rng)
        return wave

    def fill(self, wave, rng):
        # The manuals do not say how a dot product rounds its terms.
        values = exact_pool if self.instruction.matches(r"v_(dual_)?dot\d(c|acc)?_b?f.*") else pool
        # An approximation's result must not chance to be what the register held, which has no tolerance.
        if self.result and not self.instruction.lookup(ERROR_BOUNDS):
            result = self.result
            wave.fill(self.destination, result.bits, draw(rng, result.type, self.lanes, result.count, values))
        columns = []
        for source in self.sources:
            type, bits = source.operand.type, 32 * source.operand.registers
            type = "f16" if self.mixed and source.op_sel[1] else type
            columns.append(draw(rng, type, self.lanes, max(bits // values(type)[0], 1), values))
        if len(columns) > 1 and self.sources[0].operand == self.sources[1].operand:
            columns[1][::5] = columns[0][::5]
        if self.instruction.matches("v_div_scale.*"):  # It scales the numerator or the denominator.
            columns[0] = [rng.choice(pair) for pair in zip(*columns[1:], strict=True)]
        if "scalef32" in self.instruction.name:
            columns[-1] = scales(rng, self.lanes)
        if self.instruction.matches("v_lshl_add_u64"):  # The manual allows no shift over 4.
            columns[1] = rng.choices(range(5), k=self.lanes)
        for source, column in zip(self.sources, columns, strict=True):
            bits = 32 * source.operand.registers
            wave.fill(source.register, bits, column)
            wave.set_sgprs(source.register, bits, column[0])

    def read(self, source, values):
        """Applies a source's modifiers."""
        width = source.operand.bits
        if self.sdwa:
            offset, size = SELECTIONS[source.selection]
            values = [value >> offset & ((1 << size) - 1) for value in values]
            values = [signed(value, size) & 0xFFFFFFFF for value in values] if source.sext else values
        if source.high:
            values = [value >> 16 for value in values]
        if self.packed and source.operand.count == 2 and self.instruction.name != "v_pk_mov_b32":
            half = width // 2
            low, high = (half * bit for bit in source.op_sel)
            signs = source.neg_packed[0] << half - 1 | source.neg_packed[1] << width - 1
            mask = (1 << half) - 1
            return [(value >> low & mask | (value >> high & mask) << half) ^ signs for value in values]
        sign = 0x80008000 if self.mixed and source.op_sel[1] else 1 << width - 1
        neg = source.neg or (source.neg_packed[0] and source.operand.type == "f32")
        if source.abs or neg:
            values = [value & ~(sign * source.abs) ^ sign * neg for value in values]
        return values

    def permute(self, wave, values):
        """DPP's first source, and the lanes that it leaves enabled."""
        permuted, lanes = {}, []
        for lane in filter(self.dpp.enabled, wave.active()):
            other = self.dpp.source(lane)
            readable = other is not None and (self.dpp.fetches_inactive or wave.exec >> other & 1)
            if readable or self.dpp.reads_zero:
                permuted[lane] = values[other] if readable else 0
                lanes.append(lane)
        return [permuted.get(lane, 0) for lane in range(self.lanes)], lanes

    def finish_float(self, bits):
        """Applies omod and clamp to one element."""
        format, side = self.format, self.result.type != "f32"
        value = format.decode(bits)
        if self.omod and not self.mode.ieee and not self.mode.denormals[side] & 2:
            value = ZERO if value.zero else value * Real(1, OMODS[self.omod])
        if self.clamp and (self.mode.dx10_clamp or not value.nan):
            value = min(value, ONE) if value > ZERO else ZERO
        return format.encode(value, self.mode.rounding[side], flush=not self.mode.denormals[side] & 2)

    def write(self, old, result):
        """The destination's registers, given what they held and the pseudocode's D0."""
        bits = self.result.bits
        if self.format and (self.clamp or self.omod):
            width = self.format.width
            for element in range(self.result.count):
                offset = 16 if "mixhi" in self.instruction.name else element * width
                result = insert(result, offset, width, self.finish_float(result >> offset & (1 << width) - 1))
        if self.sdwa and bits <= 32:
            offset, size = SELECTIONS[self.sdwa[0]]
            result &= (1 << min(size, bits)) - 1
            if self.sdwa[1] == Unused.PRESERVE:
                return insert(old, offset, size, result)
            return (signed(result, size) if self.sdwa[1] == Unused.SEXT else result) << offset
        if bits > 16 or (self.selector and "OPSEL[3" in self.instruction.text):
            return result
        # On gfx9 the instructions that gfx8 had clear the high half, as LLVM's zeroesHigh16BitsOfDest says.
        clears = self.cdna and (self.has_short_encoding or "legacy" in self.instruction.name)
        return insert(
            0 if clears and not self.destination_high else old, 16 * self.destination_high, 16, result
        )

    def bindings(self, wave, encoding):
        """What the pseudocode reads beside its sources."""
        op_sel = encoding >> 11 & 15 if self.selector else 0
        if self.mixed or self.instruction.name == "v_pk_mov_b32":
            op_sel = sum(source.op_sel[0] << n for n, source in enumerate(self.sources))
        return {
            "VCC": words(wave.sgprs, MASK_IN, self.lanes // 32)
            if self.reads_mask and not self.short
            else wave.vcc,
            "WAVE_MODE_IEEE": self.mode.ieee,
            "OPSEL": op_sel,
            "OPSEL_HI": sum(source.op_sel[1] << n for n, source in enumerate(self.sources)),
            "NEG": sum(source.neg_packed[0] << n for n, source in enumerate(self.sources)),
            "INST_OMOD": self.table >> 6,
            "INST_ABS": self.table >> 3,
            "INST_NEG": self.table,
            "FP8_BIAS": self.arch.formats["fp8"].bias,
            "BF8_BIAS": self.arch.formats["bf8"].bias,
            "SIMM32": self.literal,
            "SIMM16": self.literal,
            # `read` has selected the bits already.
            "SDWA_SRC0_SEL": 0,
            **dict.fromkeys(["BYTE1", "BYTE2", "BYTE3", "WORD1"], 1),
        }

    def execute(self, wave, encoding):
        instruction = self.instruction
        mode = replace(self.mode, denormals=instruction.lookup(FIXED_DENORMALS, self.mode.denormals))
        if instruction.matches(KEEP_DENORMAL_INPUTS):
            mode = replace(mode, denormals=tuple(side | 1 for side in mode.denormals))
        alu = Alu(
            manual_of(self.arch.family), self.arch.formats, mode, saturate=self.clamp and not self.format
        )
        columns, lanes = [source.raw(wave) for source in self.sources], wave.active()
        if self.dpp:
            columns[0], lanes = self.permute(wave, columns[0])
        columns = [self.read(source, column) for source, column in zip(self.sources, columns, strict=True)]
        s0, s1, s2 = columns + [[0] * self.lanes] * (3 - len(columns))
        bound, run, mask = self.bindings(wave, encoding), instruction.run, 0
        if self.scalar_result:
            wave.set_sgprs(0, 32, self.write(0, run(alu, S0=s0[0])["D0"]))
            return
        flag = "EXEC" if instruction.name.startswith("v_cmpx") else "D0" if self.compares else "VCC"
        count = self.result.registers if self.result else 0
        for lane in lanes:
            old = words(wave.vgprs[lane], self.destination, count)
            a, b, c = s0[lane], s1[lane], s2[lane]
            after = run(
                alu, S0=a, S1=b, S2=c, S=[a, b, c], D0=old >> 16 * self.destination_high, laneId=lane, **bound
            )
            if "D1" in after:
                mask |= after["D1"] << lane
            elif self.compares or self.writes_mask:
                mask |= after[flag] & 1 << lane
            if self.result:
                new = self.write(old, int(after["D0"]))
                wave.vgprs[lane] = insert(wave.vgprs[lane], 32 * self.destination, 32 * count, new)
        # The bit of an inactive lane becomes 0, as tinygrad's tests on cards show.
        if flag == "EXEC":
            wave.exec = mask
        if self.writes_mask and self.short:
            wave.vcc = mask
        elif self.writes_mask:
            wave.set_sgprs(MASK_OUT, self.lanes, mask)


def is_float(operand):
    return operand is not None and operand.type in OCP_FORMATS
