"""Follows a Triton kernel through its disassembly, to learn what it executes and which bytes of LDS it
touches.

It shares nothing with the emulator. It computes only the integers that come from arguments and indices, for
all threads of a block at once. Any other value is unknown, and a branch or an address that needs one is an
error.
"""

import operator
import re
import struct
import subprocess
from dataclasses import dataclass

import numpy as np

REGISTERS = re.compile(r"(?<![\w.])(?:([vsa])(?:(\d+)|\[(\d+):(\d+)\])|(scc|vcc|exec|m0|ttmp\d+))")
ALL = 0xFFFFFFFF


@dataclass(frozen=True)
class Instruction:
    address: int
    text: str

    @property
    def name(self):
        return self.text.split()[0]

    @property
    def operands(self):
        return [word.split()[0] for word in self.text.partition(" ")[2].split(", ") if word]

    def modifier(self, name):
        found = re.search(rf" {name}:(\w+)", self.text)
        return int(found[1], 0) if found else 0

    @property
    def copies_to_lds(self):
        return self.text.endswith(" lds") or self.name.startswith("global_load_lds")


def registers_in(text):
    names = []
    for kind, only, first, last, special in REGISTERS.findall(text):
        numbers = [] if special else range(int(only or first), int(only or last) + 1)
        names += [special] if special else [f"{kind}{number}" for number in numbers]
    return names


def disassemble(objdump, path, arch):
    """The instructions, and what to add to an address to get its offset in the file."""
    features = [] if arch.startswith("gfx9") else ["--mattr=+real-true16"]
    listing = subprocess.run(
        [objdump, "-d", "-p", *features, path], capture_output=True, text=True, check=True
    ).stdout
    offset, address = re.search(r"LOAD off +(\w+) vaddr (\w+).*\n.*flags r-x", listing).groups()
    lines = re.findall(r"^\t(.*?)\s*// ([0-9A-F]+):", listing, re.MULTILINE)
    return [Instruction(int(at, 16), text) for text, at in lines], int(offset, 16) - int(address, 16)


def signed(value):
    return (value ^ 0x80000000) - 0x80000000


def field(value, start, width, is_signed):
    taken, sign = value >> start & (1 << width) - 1, (1 << width >> 1) * is_signed
    return (taken ^ sign) - sign


OPERATIONS = {
    "mov": lambda a: a,
    "movk": lambda a: field(a, 0, 16, True),
    "not": operator.invert,
    "bfrev": lambda a: sum((a >> bit & 1) << 31 - bit for bit in range(32)),
    **dict.fromkeys(["add", "add_co", "add_nc"], operator.add),
    **dict.fromkeys(["sub", "sub_co", "sub_nc"], operator.sub),
    **dict.fromkeys(["mul", "mul_lo", "mul_u32"], operator.mul),
    "and": operator.and_,
    **dict.fromkeys(["andn2", "and_not1"], lambda a, b: a & ~b),
    "or": operator.or_,
    "xor": operator.xor,
    "lshl": lambda a, b: a << (b & 31),
    "lshr": lambda a, b: a >> (b & 31),
    "ashr": lambda a, b: signed(a) >> (b & 31),
    "lshlrev": lambda a, b: b << (a & 31),
    "lshrrev": lambda a, b: b >> (a & 31),
    "ashrrev": lambda a, b: signed(b) >> (a & 31),
    "min": lambda a, b: np.minimum(signed(a), signed(b)),
    "max": lambda a, b: np.maximum(signed(a), signed(b)),
    **{f"lshl{n}_add": lambda a, b, n=n: (a << n) + b for n in range(1, 5)},
    "add3": lambda a, b, c: a + b + c,
    "or3": lambda a, b, c: a | b | c,
    "xor3": lambda a, b, c: a ^ b ^ c,
    "xad": lambda a, b, c: (a ^ b) + c,
    "and_or": lambda a, b, c: a & b | c,
    "add_lshl": lambda a, b, c: a + b << (c & 31),
    "lshl_add": lambda a, b, c: (a << (b & 31)) + c,
    "lshl_or": lambda a, b, c: a << (b & 31) | c,
    "cndmask": lambda a, b, mask: np.where(mask, b, a),
    "cselect": lambda a, b, scc: np.where(scc, a, b),
}
COMPARISONS = {"lg": operator.ne} | {
    name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}


class Block:
    """Each register has a value for each thread. A lane mask is 0 or all ones, in its first register."""

    def __init__(self, workload, index):
        self.threads, self.wave_size = np.arange(workload.threads), workload.compiled.metadata.warp_size
        first = int(re.search(r"\.amdhsa_user_sgpr_count (\d+)", workload.compiled.asm["amdgcn"])[1])
        self.values = {"v0": self.threads, "exec": 0 * self.threads + ALL}
        if workload.compiled.metadata.arch.startswith("gfx12"):
            indices = {"ttmp9": index, "ttmp7": 0, "ttmp8": self.threads // self.wave_size << 25}
        else:
            indices = {f"s{first}": index, f"s{first + 1}": 0}
        self.values |= {name: 0 * self.threads + value for name, value in indices.items()}
        plain = [value if isinstance(value, int | float) else None for value in workload.arguments]
        self.arguments = b"".join(
            bytes(8) if value is None else struct.pack("<i", int(value)) for value in plain
        )

    def read(self, operand):
        if re.fullmatch(r"-?(0x[0-9a-f]+|\d+)", operand):
            return 0 * self.threads + (int(operand, 0) & ALL)
        is_plain = REGISTERS.fullmatch(operand.removesuffix("_lo"))
        return self.values.get(registers_in(operand)[0]) if is_plain else None

    def known(self, operand, instruction):
        value = self.read(operand)
        assert value is not None, f"{operand} is not known at {instruction}"
        return value

    def compute(self, instruction):
        """The registers that the instruction writes, each with its value or None."""
        name, operands = re.sub(r"_e(32|64)$|dual_", "", instruction.name), instruction.operands
        if name.startswith("s_load"):
            start, words = (
                int(operands[2].replace("null", "0"), 0) // 4,
                np.frombuffer(self.arguments.ljust(256, b"\0"), "<u4"),
            )
            return {to: 0 * self.threads + words[start + n] for n, to in enumerate(registers_in(operands[0]))}
        if (
            re.match(r"ds_(write|store)|\w+_store|s_(wait|c?branch|barrier|set|send)", name)
            or instruction.copies_to_lds
        ):
            return {}
        found = re.fullmatch(r"([sv])_(\w+)_([biu])(32|64|24)", name)
        unit, operation, kind, bits = found.groups() if found else (name[0], "", "", "")
        if unit == "s" and operation.startswith("cmp"):
            operands = ["scc", *operands]
        if operation in ("mulk", "addk", "addk_co") or operation.startswith("cmpk"):
            immediate = int(operands[-1], 0)
            operands = [operands[0], operands[-2], str(field(immediate, 0, 16, kind == "i"))]
            operation = operation.replace("k", "")
        implied = {"cselect": ["scc"], "cndmask": ["vcc"] * (len(operands) == 3)}.get(operation, [])
        sources = [self.read(operand) for operand in operands[1:] + implied]
        written = registers_in(operands[0]) if operands else []
        results = dict.fromkeys(written)
        if "swap" in name or re.match(r"v_(div_scale|mad_.*64|.*_co_)", name):
            return results | dict.fromkeys(registers_in(operands[1]))
        if written and not any(value is None for value in sources) and (unit, bits) != ("v", "64"):
            value = self.evaluate(instruction, operation, kind == "i", sources)
            results[written[0]] = None if value is None else value & ALL
        if unit == "s" and written and not re.match("mov|cselect|cmp|mul", operation):
            is_logic = re.fullmatch(r"and\w*|or|xor|lshl|lshr|ashr|bfe", operation)
            results["scc"] = results[written[0]] if is_logic else None
        return results

    def evaluate(self, instruction, operation, is_signed, sources):
        if re.fullmatch(r"cmp_\w\w", operation):
            return COMPARISONS[operation[4:]](*(map(signed, sources) if is_signed else sources)) * ALL
        if operation == "readfirstlane":
            return sources[0][self.threads // self.wave_size * self.wave_size]
        if operation == "bfe":
            value, *place = sources
            return field(value, *(place if len(place) == 2 else (place[0] & 31, place[0] >> 16)), is_signed)
        if operation == "bitop3":
            table = instruction.modifier("bitop3")
            rows = (row for row in range(8) if table >> row & 1)
            a, b, c = ((~value, value) for value in sources)
            return sum(a[row >> 2] & b[row >> 1 & 1] & c[row & 1] & ALL for row in rows)
        return OPERATIONS[operation](*sources) if operation in OPERATIONS else None

    def lds_bytes(self, instruction):
        """The addresses, as [thread, byte], and whether they are written. None if there is no access."""
        if instruction.copies_to_lds:
            size = 16 if "x4" in instruction.name else 4
            start = self.known("m0", instruction) + instruction.modifier("offset")
            return (start + self.threads % self.wave_size * size)[:, None] + np.arange(size), True
        found = re.match(
            r"ds_(read|load|write|store)(2|_2addr)?(st64|_stride64)?_[bui](\d+)", instruction.name
        )
        if not found:
            assert not re.match("ds_(?!b?permute|swizzle)", instruction.name), instruction
            return None
        writes, size = found[1] in ("write", "store"), int(found[4]) // 8
        unit = size * (64 if found[3] else 1)
        offsets = (
            [instruction.modifier(f"offset{n}") * unit for n in (0, 1)]
            if found[2]
            else [instruction.modifier("offset")]
        )
        start = self.known(instruction.operands[0 if writes else 1], instruction)
        return start[:, None] + np.add.outer(offsets, np.arange(size)).ravel() & ALL, writes

    def branches(self, instruction):
        """Every wave must go the same way."""
        if instruction.name == "s_branch":
            return True
        tested, sense = re.fullmatch(r"s_cbranch_(scc|vcc)(\w+)", instruction.name).groups()
        (is_set,) = set(self.known(tested, instruction) != 0)
        return is_set == (sense in ("1", "nz"))


def trace(instructions, workload, index):
    """What block `index` along x executes: each instruction, with its access to LDS."""
    block, numbers = (
        Block(workload, index),
        {each.address: number for number, each in enumerate(instructions)},
    )
    # Firmware that preloads the arguments skips the first 256 bytes, which would load them.
    preloads = re.search(r"kernarg_preload_length [1-9]", workload.compiled.asm["amdgcn"])
    number, entry = 0, instructions[0].address + (256 if preloads else 0)
    while (instruction := instructions[number]).name != "s_endpgm":
        assert not re.match(r"\w+ exec|\w+saveexec|v_cmpx", instruction.text), "every lane must stay active"
        if instruction.address >= entry:
            yield instruction, block.lds_bytes(instruction)
        number += 1
        if "branch" in instruction.name and block.branches(instruction):
            number = numbers[instruction.address + 4 + 4 * field(int(instruction.operands[0]), 0, 16, True)]
        # Both halves of a dual-issue instruction read before either writes.
        for results in [block.compute(Instruction(0, half)) for half in instruction.text.split(" :: ")]:
            block.values |= results
