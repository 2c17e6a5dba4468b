"""The cases of the scalar ALU, of branches, and of the mode register."""

from .constants import inline_constant, literal
from .functions import Alu, Mode, insert
from .inputs import draw
from .manual import Family, manual_of
from .reals import Rounding
from .wave import SCALAR_LAYOUT, Case, Kernel, Setting, Wave, register_range, words

DESTINATION, SOURCES = 0, (2, 4)
SPECIAL_BITS = {"EXEC": 64, "VCC": 64, "SCC": 1, "M0": 32}


def scalar_wave(kernel, rng, operands):
    """Each lane is one trial. `operands` maps registers to what they hold."""
    wave = Wave(kernel, rng)
    for name in ("EXEC", "VCC"):
        wave.fill(
            SCALAR_LAYOUT[name], 64, draw(rng, f"b{kernel.lanes if name == 'EXEC' else 64}", kernel.lanes)
        )
    wave.fill(SCALAR_LAYOUT["SCC"], 32, rng.choices([0, 1], k=kernel.lanes))
    columns = {
        register: draw(rng, operand.type, kernel.lanes, operand.count)
        for register, operand in operands.items()
    }
    for register, operand in operands.items():
        if operand == operands.get(register - 2):
            columns[register][::5] = columns[register - 2][::5]
        wave.fill(register, operand.bits, columns[register])
    return wave


def specials_of(lane):
    return {
        name: lane >> 32 * register & ((1 << SPECIAL_BITS[name]) - 1)
        for name, register in SCALAR_LAYOUT.items()
    }


def alu_case(arch, instruction, rng, feature):
    fields = instruction.fields
    result, immediate = fields.get("sdst"), "simm16" in fields
    sources = [fields[name] for name in ("ssrc0", "ssrc1") if name in fields]
    # An instruction that sets all of EXEC needs a wave that has it all.
    lanes = 64 if instruction.matches(".*exec_b64") else arch.lanes
    texts = [
        register_range("s", register, source.registers)
        for register, source in zip(SOURCES, sources, strict=False)
    ]
    constants, mode, before = {}, Mode(), ""
    if feature in ("inline_source", "literal_source") and sources:
        position = rng.randrange(len(sources))
        make = inline_constant if feature == "inline_source" else literal
        texts[position], constants[f"S{position}"] = make(rng, sources[position])
    if feature == "scalar_mode":
        mode = Mode(tuple(rng.sample(list(Rounding), 2)), (rng.choice([0, 3]), 3))
        before = f"s_round_mode {mode.bits & 15}\ns_denorm_mode {mode.bits >> 4 & 15}"
    if "SIMM32" in instruction.text:
        text, constants["SIMM32"] = literal(rng, result)
        texts.insert(1 if "mk" in instruction.name else 2, text)
    compares = instruction.name.startswith("s_cmpk")
    if immediate:
        # The manuals call it SIMM16, or the source that follows the register, if any.
        value = draw(rng, "u16", 1)[0]
        texts.append(hex(value))
        constants |= {"SIMM16": value, "S1" if compares else "S0": value}
    if result:
        texts.insert(0, register_range("s", DESTINATION, result.registers))
    kernel = Kernel(lanes, Setting.SCALAR)

    def states(rng, encoding):
        operands = dict(zip(SOURCES, sources, strict=False)) | ({DESTINATION: result} if result else {})
        wave = scalar_wave(kernel, rng, operands)
        if compares:
            near = [
                (value - (value >> 15 << 16) * rng.getrandbits(1) + step) % 2**32
                for step in rng.choices([-1, 0, 1], k=lanes)
            ]
            wave.fill(
                DESTINATION,
                32,
                [rng.choice(pair) for pair in zip(near, draw(rng, "u32", lanes), strict=True)],
            )
        yield wave
        alu = Alu(manual_of(arch.family), arch.formats, mode)
        for number, lane in enumerate(wave.vgprs):
            bound = {f"S{n}": words(lane, SOURCES[n], source.registers) for n, source in enumerate(sources)}
            if result:
                bound["D0"] = words(lane, DESTINATION, result.registers)
            if compares:
                bound["S0"] = bound["D0"]
            after = instruction.run(alu, WAVE_MODE_IEEE=True, **specials_of(lane), **bound | constants)
            if "D0" in after:  # A 16-bit result clears the high half.
                bits = 32 if "_pk_" in instruction.name else result.bits  # The table has 16 for the pair too.
                lane = insert(lane, 0, 32 * result.registers, after["D0"] & (1 << bits) - 1)
            for name in SCALAR_LAYOUT.keys() & after.keys():
                lane = insert(lane, 32 * SCALAR_LAYOUT[name], SPECIAL_BITS[name], after[name])
            wave.vgprs[number] = lane
        yield wave

    format = arch.formats.get(result.type) if result else None
    return Case(
        instruction.name,
        feature,
        f"{instruction.name} {', '.join(texts)}",
        kernel,
        states,
        before,
        format=format,
    )


def scalar_cases(arch, instruction, rng, share):
    features = [feature for feature in ("inline_source", "literal_source") if rng.random() < share]
    if instruction.matches(".*_f(16|32).*") and arch.family == Family.RDNA4:
        features.append("scalar_mode")
    for feature in ["plain", *features]:
        yield alu_case(arch, instruction, rng, feature)


def branch_cases(arch, instruction, rng, share):
    """The branch skips a move, so s0 shows whether it was taken."""
    for lanes in {arch.lanes, 64}:
        kernel = Kernel(lanes, Setting.SCALAR)

        def states(rng, encoding, kernel=kernel):
            wave = scalar_wave(kernel, rng, {})
            for name in ("EXEC", "VCC"):
                bits = kernel.lanes if name == "EXEC" else 64
                wave.fill(SCALAR_LAYOUT[name], 64, rng.choices([0, 0, 1, 1 << bits - 1], k=kernel.lanes))
            yield wave
            for number, lane in enumerate(wave.vgprs):
                special = specials_of(lane)
                zero = {f"{name}Z": special[name] % (1 << kernel.lanes) == 0 for name in ("EXEC", "VCC")}
                if instruction.run(None, PC=0, SIMM16=1, **special, **zero)["PC"] == 4:
                    wave.vgprs[number] = insert(lane, 0, 32, 7)
            yield wave

        yield Case(instruction.name, "plain", f"{instruction.name} 1\ns_mov_b32 s0, 7", kernel, states)


def jump_cases(arch, instruction, rng, share):
    """The instruction lies 8 bytes past the address in s[48:49]. A jump skips a move to s4.

    What it saves in s[0:1] is made relative to that address, whose high half is left out.
    """
    name, kernel = instruction.name, Kernel(arch.lanes)
    operands = {
        "s_getpc_b64": "s[0:1]",
        "s_setpc_b64": "s[50:51]",
        "s_swappc_b64": "s[0:1], s[50:51]",
        "s_call_b64": "s[0:1], 1",
    }
    line = "s_getpc_b64 s[48:49]\ns_add_u32 s50, s48, 16\ns_addc_u32 s51, s49, 0\n"
    line += f"{name} {operands[name]}\ns_mov_b32 s4, 7"
    after = "s_sub_u32 s0, s0, s48\ns_subb_u32 s1, s1, s49\n" * (name != "s_setpc_b64") + "s_cmp_eq_u32 0, 0"

    def states(rng, encoding):
        wave = Wave(kernel, rng)
        yield wave
        result = instruction.run(Alu(None, arch.formats, Mode()), PC=8, S0=16, SIMM16=1)
        if "D0" in result:
            wave.set_sgprs(0, 64, result["D0"])
        if result["PC"] != 16:
            wave.set_sgprs(4, 32, 7)
        wave.scc = 1
        yield wave

    yield Case(name, "plain", line, kernel, states, after=after)


def mode_register_cases(arch, instruction, rng, share):
    """Writes and reads fields of MODE, whose low byte is the same on every arch."""
    manual, kernel = manual_of(arch.family), Kernel(arch.lanes)
    for _ in range(4):
        offset = rng.randrange(8)
        size, value = rng.randint(1, 8 - offset), rng.getrandbits(32)
        field, bits = f"hwreg(HW_REG_MODE, {offset}, {size})", 1 | offset << 6 | size - 1 << 11
        lines = {
            "s_getreg_b32": f"s0, {field}",
            "s_setreg_b32": f"{field}, s2",
            "s_setreg_imm32_b32": f"{field}, {value}",
        }

        def states(rng, encoding, bits=bits, value=value):
            wave = Wave(kernel, rng)
            wave.set_sgprs(2, 32, value)
            yield wave
            alu = Alu(manual, arch.formats, Mode())
            after = instruction.run(alu, HW_REGISTERS=Mode().bits << 32, SIMM16=bits, SIMM32=value, S0=value)
            wave.set_sgprs(0, 32, after.get("D0", words(wave.sgprs, 0)))
            wave.set_sgprs(1, 32, after["HW_REGISTERS"] >> 32 & 255)
            yield wave

        line = f"{instruction.name} {lines[instruction.name]}"
        yield Case(
            instruction.name, "plain", line, kernel, states, after="s_getreg_b32 s1, hwreg(HW_REG_MODE, 0, 8)"
        )
