"""Writes tests/fixtures/matrix/digests.csv from sources that are independent of the emulator.

Layouts come from ROCm/amd_matrix_instruction_calculator, and arithmetic from mmasim, which needs PyTorch:

    pip install mmasim numpy tabulate
    PYTHONPATH=YOUR_COPY_OF_THE_CALCULATOR python -m tests.emu.matrix.record_digests

The fixture was made with versions 1.3.2 and 2.1.1. Neither knows gfx950, so its forms are given to them as
wider forms of gfx942.
"""

import csv
import dataclasses
import functools
import itertools
import re

import matrix_calculator as calculator
import numpy as np
import torch
from mmasim.amd import MFMA
from mmasim.arithmetic.helper import decode_uint8_to_fp6_fp4

from .matrix_cases import BITS, DIGESTS, EXACT, EXTRA, ROUNDED, A, B, C, Case, digest, inputs

TYPES = {"fp64": "f64", "fp32": "f32", "xf32": "f32", "fp16": "f16", "int32": "i32", "int8": "i8"}
TYPES |= {"amd_fp8": "fp8fnuz", "amd_bf8": "bf8fnuz", "iu8": "u8", "iu4": "u4"}
TORCH_TYPES = {
    "f64": torch.float64,
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "fp8": torch.float8_e4m3fn,
    "bf8": torch.float8_e5m2,
    "fp8fnuz": torch.float8_e4m3fnuz,
    "bf8fnuz": torch.float8_e5m2fnuz,
}
MIXED_FORMATS = ["fp8", "bf8", "fp6", "bf6", "fp4"]


def gfx950_forms():
    """gfx942's with OCP's 8-bit floats and no xf32, most of them again with twice the k, and f8f6f4."""
    for name, info in calculator.dict_insts["cdna3"].items():
        info = info | {key: info[key].removeprefix("amd_") for key in ("in_type", "in_type_src1")}
        info |= {"cycles": None, "like": name}
        if info["in_type"] != "xf32":
            yield name, info
        k, narrow = info["k"], info["in_type"] in ("fp16", "bf16", "int8")
        if info["sparse"] or (narrow and info["blocks"] == 1):
            yield name.replace(f"x{k}_", f"x{2 * k}_"), info | {"k": 2 * k}
        elif name.endswith("fp8_fp8"):
            for family in ("v_mfma", "v_mfma_scale"):
                yield f"{family}_f32_{info['m']}x{info['n']}x{4 * k}_f8f6f4", info | {"k": 4 * k}


def variants(name, info, layout, turn):
    """The modifiers to try. `turn` counts the forms, so that between them they use every value."""
    yield {}
    if name.endswith("f8f6f4"):
        for index, (cbsz, blgp) in enumerate(itertools.product(range(5), repeat=2)):
            if index % 4 == turn % 4 and index > 0:
                bytes_used = (
                    {"op_sel": index // 2 % 4, "op_sel_hi": index // 5 % 4} if "scale" in name else {}
                )
                yield bytes_used | {"cbsz": cbsz, "blgp": blgp}
    elif name.startswith("v_smfmac"):
        sets = 32 // (info["k"] * info["m"] // 64)
        yield from [{"abid": 1 + turn % (sets - 1)}, {"cbsz": 1, "abid": 1}] if sets > 1 else []
    elif info["out_type"] == "fp64":
        yield from ({"neg": 1 << bit} for bit in range(3) if info["blgp"])
    elif info["cbsz_abid"]:
        cbsz = 1 + turn // 3 % (info["blocks"].bit_length() - 1)
        yield {"cbsz": cbsz, "abid": (turn // 2 | 1) % (1 << cbsz), "blgp": 1 + turn % 7}
    elif info["blgp"]:
        yield {"blgp": 1 + turn % 7}
    elif info["neg"] and info["integer"]:
        yield from [{"neg_lo": 1}, {"neg_lo": 2, "clamp": 1}]
    elif info["neg"]:
        used = 3 if info["sparse"] else 7
        yield from [{"neg_lo": 5 & used, "neg_hi": 2}, {"neg_lo": 6 & used, "neg_hi": 5 & used}]
    if info["cd_opsel"]:
        yield {"op_sel": 4}
    if name.startswith("v_swmmac") and layout.get_num_compression_sets() > 1:
        yield {"index_key": layout.get_num_compression_sets() - 1}


class Form:
    """An instruction with its modifiers, and the lane and the lowest bit of each element."""

    def __init__(self, name, info, layout, modifiers):
        self.name, self.info, self.layout, self.modifiers = name, info, layout, modifiers
        self.mixed = name.endswith("f8f6f4")
        self.types = [TYPES.get(info[key], info[key]) for key in ("in_type", "in_type_src1", "out_type")]
        for operand, key in enumerate(("cbsz", "blgp")):
            if self.mixed:
                self.types[operand] = MIXED_FORMATS[self.get(key)]
            elif info["integer"] and self.get("neg_lo") >> operand & 1:
                self.types[operand] = self.types[operand].replace("u", "i")
        blocks, m, n, k = (range(info[key]) for key in ("blocks", "m", "n", "k"))
        stored = range(info["k"] // 2) if info["sparse"] else k
        self.a = np.array([[[self.place_a("a", block, i, x) for x in stored] for i in m] for block in blocks])
        self.b = np.array([[[self.place_b(block, j, x) for x in k] for j in n] for block in blocks])
        self.d = np.array([[[self.ask("d", block, i, j, 0) for j in n] for i in m] for block in blocks])
        if info["sparse"]:
            self.indices = np.array([[[self.place_a("k", 0, i, x) for x in stored] for i in m]])

    def get(self, modifier):
        return self.modifiers.get(modifier, 0)

    def ask(self, matrix, block, i, j, k):
        cbsz, abid = (self.get(key) if matrix in "ak" else 0 for key in ("cbsz", "abid"))
        blgp = self.get("blgp") if matrix == "b" else 0
        op_sel = 0 if self.mixed else self.get("op_sel") + self.get("index_key")
        _, text, lanes = self.layout._get_reg_lanes(matrix, i, j, k, block, cbsz, abid, blgp, op_sel)
        register, bit = re.fullmatch(r"v(?:\[\d+:)?(\d+)\]?(?:\.\[\d+:(\d+)\])?", text).groups()
        return lanes[0], 32 * int(register) + int(bit or 0)

    def place_wide(self, index, k, bits):
        """gfx950's operands of eight registers are two of four, and those of 6 or 4 bits are not split."""
        width, half = self.info["m"], self.info["k"] // 2
        if bits < 8:
            return k // 32 * width + index, k % 32 * bits
        run = 128 // bits
        return k % half // run * width + index, k // half * 128 + k % run * bits

    def place_a(self, matrix, block, i, k):
        if self.mixed:
            return self.place_wide(i, k, BITS[self.types[0]])
        if not self.info["sparse"]:
            return self.ask(matrix, block, i, 0, k)
        lane, bit = self.ask(matrix, block, i, 0, k // 2 * 4)  # The calculator places pairs.
        if (
            matrix == "k"
            and "like" in self.info
            and self.info["k"] * self.info["m"] * BITS[self.types[0]] == 16384
        ):
            bit += 8 * self.get("abid") * (self.get("cbsz") == 0)  # gfx950's sets have 16 bits, not 8.
        return lane, bit + k % 2 * (2 if matrix == "k" else BITS[self.types[0]])

    def place_b(self, block, j, k):
        bits = BITS[self.types[1]]
        if self.mixed or self.info["k"] * self.info["n"] * bits == 64 * 256:
            return self.place_wide(j, k, bits)
        return self.ask("b", block, 0, j, k)

    def register_counts(self):
        places = zip((self.a, self.b, self.d), self.types, strict=True)
        return [(place[..., 1].max() + BITS[kind] + 31) // 32 for place, kind in places]

    def text(self):
        a, b, d = (
            f"v[{first}:{first + count - 1}]" if count > 1 else f"v{first}"
            for first, count in zip((A, B, C), self.register_counts(), strict=True)
        )
        text = f"{self.name} {d}, {a}, {b}, {f'v{EXTRA}' if self.info['sparse'] else d}"
        if "scale" in self.name:
            text += f", v{EXTRA}, v{EXTRA + 1}"
        for key, value in (
            {"op_sel_hi": 0} if "scale" in self.name and not self.modifiers else self.modifiers
        ).items():
            listed = (
                f"[{value & 1},{value >> 1 & 1},{value >> 2}]" if key.startswith(("neg", "op_sel")) else value
            )
            text += " clamp" if key == "clamp" else f" {key}:{listed}"
        return text

    def read(self, registers, operand):
        """A tensor of the operand's own type, with the modifiers that negate applied."""
        places, kind = (self.a, self.b, self.d)[operand], self.types[operand]
        bits = BITS[kind]
        codes = read_bits(registers[(A, B, C)[operand] :], places, bits)
        if kind[0] in "iu":
            return torch.from_numpy(
                codes.astype(np.int64) - (kind[0] == "i") * (codes >> bits - 1 << bits).astype(np.int64)
            )
        if bits < 8:
            narrow = torch.from_numpy((codes << (6 - bits)).astype(np.uint8))
            return decode_uint8_to_fp6_fp4(narrow, {"fp6": "e2m3", "bf6": "e3m2", "fp4": "e2m1"}[kind])
        low, high = ((self.get("neg") | self.get(key)) >> operand & 1 for key in ("neg_lo", "neg_hi"))
        sign = np.uint64(1 << bits - 1)
        if operand == 2 and bits < 64:
            codes = (codes & ~sign if high else codes) ^ sign * np.uint64(low)
        else:
            codes ^= sign * np.where(places[..., 1] % 32 == 0, low, high).astype(np.uint64)
        return torch.from_numpy(codes.astype(f"u{bits // 8}")).view(TORCH_TYPES[kind])

    def scales(self, registers, operand):
        byte = (self.get("op_sel") >> operand & 1) + 2 * (self.get("op_sel_hi") >> operand & 1)
        exponents = (registers[EXTRA + operand] >> 8 * byte & 0xFF).astype(int) - 127
        return torch.from_numpy(np.repeat(2.0 ** exponents.reshape(-1, self.info["m"]).T, 32, axis=1))

    def execute(self, registers, add_products):
        a, b, c = (self.read(registers, operand) for operand in range(3))
        if "scale" in self.name:
            a, b = a.double() * self.scales(registers, 0), b.double() * self.scales(registers, 1)
        rows = np.broadcast_to(np.arange(a.shape[-1]), a.shape)
        if self.info["sparse"]:
            rows = rows // 2 * 4 + read_bits(registers[EXTRA:], self.indices, 2).astype(int)
        block, i, j = (index[..., None] for index in np.indices(c.shape))
        b = b[block, j, rows[block[..., 0], i[..., 0]]]
        d = add_products(a[:, :, None, :].expand(b.shape), b, c)
        kind = self.types[2]
        if kind == "i32":
            d = (d.clamp(-(2**31), 2**31 - 1) if self.get("clamp") else d).long().int()
        else:
            narrowed = d.to(TORCH_TYPES[kind])
            assert narrowed.dtype == d.dtype or (narrowed.double() == d).all(), self.name
            d = narrowed
        data = d.contiguous().view(torch.uint8).numpy().reshape(*c.shape, -1)
        lanes = np.ascontiguousarray(registers[C:].T)
        lanes.view(np.uint8)[self.d[..., :1], self.d[..., 1:] // 8 + np.arange(data.shape[-1])] = data
        return np.concatenate([registers[:C], lanes.T])


def read_bits(registers, places, bits):
    stream = np.unpackbits(np.ascontiguousarray(registers.T).view(np.uint8), axis=1, bitorder="little")
    taken = stream[places[..., :1], places[..., 1:] + np.arange(bits)].astype(np.uint64)
    return (taken << np.arange(bits, dtype=np.uint64)).sum(axis=-1)


def add_exactly(a, b, c):
    return sum((a.double() * b.double()).unbind(-1), c.double())


@functools.cache
def mmasim_model(generation, name):
    """A sparse form is given the model of the dense form that has as many terms."""
    suffix = re.sub(r"^v_smfmac_(\w+x)(\d+)", lambda found: f"{found[1]}{int(found[2]) // 2}", name)
    model = MFMA(generation.upper(), suffix.removeprefix("v_mfma_"))
    if model.a_type.itemsize > 1:
        return model.dpa

    def keeping_special_c(a, b, c):
        """mmasim gives an infinity or a NaN the exponent -1, and so drops it beside a large product."""
        for first in range(0, a.shape[-1], 16):
            d = model.dpa(a[..., first : first + 16], b[..., first : first + 16], c)
            c = torch.where(c.isfinite(), d, c + d)
        return c

    return keeping_special_c


def record(arch, wave_size, form):
    info = form.info
    passes = info["cycles"] // 4 if info["cycles"] else ""
    case = Case(arch, wave_size, form.text(), *form.types, form.register_counts()[2], passes)

    def digest_of(ranges, add_products):
        return digest(case, np.array([form.execute(wave, add_products) for wave in inputs(case, ranges)]))

    rounded = ""
    if info["arch"].startswith("cdna") and not (info["integer"] or form.modifiers or "scale" in form.name):
        rounded = digest_of(ROUNDED, mmasim_model(info["arch"], info.get("like", form.name)))
    return dataclasses.replace(case, exact_digest=digest_of(EXACT, add_exactly), rounded_digest=rounded)


def main():
    known = calculator.dict_insts
    families = [
        ("gfx90a", calculator.InstCalcGfx9, known["cdna2"], [64]),
        ("gfx942", calculator.InstCalcGfx9, known["cdna3"], [64]),
        ("gfx950", calculator.InstCalcGfx9, dict(gfx950_forms()), [64]),
        ("gfx1100", calculator.InstCalcGfx11, known["rdna3"], [32, 64]),
        ("gfx1201", calculator.InstCalcGfx12, known["rdna4"], [32, 64]),
    ]
    with DIGESTS.open("w") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(field.name for field in dataclasses.fields(Case))
        for arch, layout_type, forms, wave_sizes in families:
            for wave_size, (turn, (name, info)) in itertools.product(
                wave_sizes, enumerate(sorted(forms.items()))
            ):
                layout = layout_type(name, info, wave_size)
                turn = 2 * ("scale" in name) + (info["m"] == 32) if name.endswith("f8f6f4") else turn
                for modifiers in variants(name, info, layout, turn):
                    writer.writerow(
                        dataclasses.astuple(record(arch, wave_size, Form(name, info, layout, modifiers)))
                    )


if __name__ == "__main__":
    main()
