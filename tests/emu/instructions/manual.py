"""AMD's instruction tables: the pseudocode of the ISA manuals and the operands of the machine-readable ISA.

The tinygrad package carries both.
"""

import importlib
import re
from dataclasses import dataclass
from enum import Enum
from functools import cache, cached_property

from .corrections import CORRECTIONS, SUPPLEMENT
from .functions import LIBRARY
from .pseudocode import translate


class Family(Enum):
    CDNA = "cdna"
    RDNA3 = "rdna3"
    RDNA4 = "rdna4"


# Other spellings of the same things, which leave the meaning as it is.
RESPELLINGS = {
    r"//.*": "",
    r"Calc\w+Addr\(.*\)": "ADDR",  # Each case works out its addresses, by the manuals' prose.
    r"VGPR\[laneId\]\[SRC0\.u32\]": "S0",
    r"VGPR\[laneId\]\[VDST\.u32\]": "D0",
    r"\bD\.b": "D0.b",
    r"= tmp\.u32$": "= tmp",  # The whole sum, so that the clamp bit can saturate it.
    r"s_nop\(.*\)": "nop()",
    r"laneID": "laneId",
    r"wave32": "WAVE32",
    r"HwRegWriteMask\(.*?\)": "-1",
}
# LLVM's names, where they differ from the manual's.
MANUAL_NAMES = {f"v_fma_mix{end}": f"v_mad_mix{end}" for end in ("_f32", "lo_f16", "hi_f16")}


@dataclass(frozen=True)
class Operand:
    """`count` elements of a `type` such as f16, u32 or b64. The type m64 is a mask with a bit for each
    lane."""

    type: str
    count: int
    bits: int

    @classmethod
    def from_table(cls, format, bits, _):
        packed = re.fullmatch(r"FMT_NUM_(?:PK(\d*)_)?(\w+)", format.name)
        return cls(packed[2].lower(), int(packed[1] or 1), bits) if packed else cls("b32", 1, bits)

    @property
    def registers(self):
        return (self.bits + 31) // 32


class Instruction:
    def __init__(self, name, text, encodings):
        self.name = name
        self.encodings = encodings  # The fields of each encoding, such as VOP2 or DS.
        self.original = text
        self.text = corrected(name, text)

    @cached_property
    def run(self):
        return translate(self.text, LIBRARY)

    @cached_property
    def result_type(self):
        return re.findall(r"D0\.(\w+) =", self.text)[-1]

    @cached_property
    def fields(self):
        """Those of the longest encoding."""
        return max(self.encodings.values(), key=len, default={})

    def matches(self, pattern):
        return re.fullmatch(pattern, self.name) is not None

    def lookup(self, table, default=None):
        return next((value for pattern, value in table.items() if self.matches(pattern)), default)


def corrected(name, text):
    for old, new in RESPELLINGS.items():
        text = re.sub(old, new, text)
    for correction in CORRECTIONS:
        if re.fullmatch(correction.names, name):
            text = re.sub(correction.old, correction.new.replace("@", name.rpartition("_")[2]), text)
    return text


class Manual:
    def __init__(self, family):
        self.family = family
        package = f"tinygrad.runtime.autogen.amd.{family.value}"
        self.texts = {
            plain_name(op): text for op, text in importlib.import_module(f"{package}.str_pcode").PCODE.items()
        }
        opcodes = vars(importlib.import_module(f"{package}.enum"))
        self.names = {plain_name(op) for kind, ops in opcodes.items() if kind.endswith("Op") for op in ops}
        self.encodings = {}
        for op, fields in importlib.import_module(f"{package}.operands").OPERANDS.items():
            self.encodings.setdefault(plain_name(op), {})[type(op).__name__.removesuffix("Op")] = {
                field.replace("vsrc0", "src0").replace("vsrc1", "src1"): Operand.from_table(*row)
                for field, row in fields.items()
            }
        self.get = cache(self.get)

    def get(self, name):
        """The instruction that LLVM calls `name`, or None if this manual has no pseudocode for it."""
        if name in SUPPLEMENT:
            like, text = SUPPLEMENT[name]
            return Instruction(name, text, self.encodings[like])
        listed = name if name in self.texts else MANUAL_NAMES.get(name)
        return (
            Instruction(name, self.texts[listed], self.encodings.get(listed, {}))
            if listed in self.texts
            else None
        )

    def find(self, name):
        """Pseudocode may call an instruction that only another manual has."""
        return self.get(name) or next(found for family in Family if (found := manual_of(family).get(name)))


def plain_name(op):
    return re.sub(r"_e(32|64)$", "", op.name.lower())


@cache
def manual_of(family):
    return Manual(family)
