"""Translates the pseudocode of AMD's ISA manuals to Python.

Integers and floats are exact, and are cut or rounded only where the text stores or casts them. A register,
the registers of a lane, and the memory are each one integer, of which an index, a slice or a type selects
some bits.
"""

import keyword
import re
from dataclasses import dataclass, replace

from .reals import OCP_FORMATS, Real

TOKEN = re.compile(
    r"""\d+'[A-Z]+ | (?:\d+')?(?:0x[0-9a-fA-F]+|\d+(?:\.\d+)?)[FUL]* | \w+
    | \*\* | << | >> | <> | \+: | && | \|\| | [-+<>=!]= | \S""",
    re.VERBOSE,
)
NUMBER = re.compile(r"(?:(\d+)')?(0x[0-9a-fA-F]+|[\d.]+)[FUL]*")
INTEGER_TYPE = re.compile(r"([iub])(\d+)")
LEVELS = ["||", "&&", "|", "^", "&", "== != <>", "< > <= >=", "<< >>", "+ -", "* / %", "**"]
BINDING = {symbol: level for level, symbols in enumerate(LEVELS) for symbol in symbols.split()}
SPELLING = {
    "||": "bool({} or {})",
    "&&": "bool({} and {})",
    "<>": "less_or_greater({}, {})",
    "/": "divide({}, {})",
    "**": "pow({}, {})",
}
BLOCK_ENDS = {"elsif", "else", "endif", "endfor", ")", None}
# The bits between two indices of these.
STRIDES = {"MEM": 8, "LDS": 8, "SGPR": 32, "VGPR": 32, "HW_REGISTERS": 32}


@dataclass(frozen=True)
class Term:
    """Python code, or some bits of it. If the code is a variable, a Term can also be assigned to."""

    code: str
    offset: str | None = None
    width: int | str | None = None
    type: str | None = None
    stride: int | None = None  # It is yet to be indexed, in steps of this many bits.
    sized_by_type: bool = True

    def type_width(self):
        if self.type in OCP_FORMATS:
            return OCP_FORMATS[self.type].width
        return int(INTEGER_TYPE.fullmatch(self.type)[2])

    def size(self):
        return self.type_width() if self.type and self.sized_by_type else self.width

    def read(self):
        code = self.code
        if self.offset is not None:
            code = f"({code} >> {self.offset} & {mask_of(self.size())})"
        if self.type is None:
            return code
        if self.type in OCP_FORMATS:
            return f"alu.view('{self.type}', {code})"
        if self.type[0] == "i":
            return f"signed({code}, {self.type_width()})"
        return f"({code} & {mask_of(self.type_width())})"

    def write(self, value):
        if self.type in OCP_FORMATS:
            value = f"alu.encode('{self.type}', {value})"
        elif self.type and self.type[0] in "iu":
            value = f"alu.limit({value}, {self.type_width()}, {self.type[0] == 'i'})"
        if self.type or self.offset is not None:
            value = f"insert({self.code}, {self.offset or 0}, {self.size()}, {value})"
        return f"{self.code} = {value}"


def mask_of(width):
    return hex((1 << width) - 1) if isinstance(width, int) else f"((1 << {width}) - 1)"


class Translator:
    """A recursive descent that yields lines of Python."""

    def __init__(self, text):
        self.tokens = [None, *reversed(TOKEN.findall(re.sub(r"//.*", "", text)))]
        self.variables, self.assigned, self.calls = set(), set(), set()
        self.arrays = set()
        self.widths = {}
        self.constants = {}

    def accept(self, *tokens):
        return self.tokens.pop() if self.tokens[-1] in tokens else None

    def expect(self, token):
        if not self.accept(token):
            raise SyntaxError(f"expected {token} before {self.tokens[:-8:-1]}")

    def name(self):
        name = self.tokens.pop()
        return name + "_" if keyword.iskeyword(name) else name

    def listed(self, parse, end):
        items = []
        while not self.accept(end):
            items.append(parse())
            self.accept(",")
        return items

    def block(self):
        lines = ["pass"]
        while self.tokens[-1] not in BLOCK_ENDS:
            if not self.accept(";"):
                lines += self.statement()
        return ["  " + line for line in lines]

    def statement(self):
        if self.accept("if"):
            return self.conditional()
        if self.accept("for"):
            return self.loop()
        if self.accept("declare"):
            return self.declaration()
        if self.accept("break"):
            return ["break"]
        if self.accept("return"):
            return [f"return {self.value()}"]
        if self.tokens[-3:-1] == ["lambda", "="]:
            return self.function()
        if self.accept("{"):
            parts = self.listed(self.postfix, "}")
            self.expect("=")
            lines = [f"rest = {self.value()}"]
            for part in reversed(parts):
                lines += [self.assign(part, f"rest & {mask_of(part.size())}"), f"rest >>= {part.size()}"]
            return lines
        return self.assignment()

    def conditional(self):
        lines = []
        while not lines or self.accept("elsif"):
            lines.append(f"{'elif' if lines else 'if'} {self.value()}:")
            self.expect("then")
            lines += self.block()
        if self.accept("else"):
            lines += ["else:", *self.block()]
        self.expect("endif")
        return lines

    def loop(self):
        counter = self.name()
        self.assigned.add(counter)
        self.expect("in")
        first = self.value()
        self.expect(":")
        head = f"for {counter} in range({first}, {self.value()} + 1):"
        self.expect("do")
        body = self.block()
        self.expect("endfor")
        return [head, *body]

    def declaration(self):
        name = self.name()
        self.expect(":")
        self.tokens.pop()
        if not self.accept("["):
            return []
        length = self.value()
        self.expect("]")
        self.arrays.add(name)
        self.variables.add(name)
        self.assigned.add(name)
        return [f"{name} = {name} or [0] * {length}"]

    def function(self):
        name = self.name()
        for token in ("=", "lambda", "("):
            self.expect(token)
        parameters = self.listed(self.name, ")")
        self.assigned.update([name, *parameters])
        self.expect("(")
        body = self.block() if self.tokens[-1] in ("if", "declare") else [f"  return {self.value()}"]
        self.expect(")")
        arrays = [f"  {array} = 0" for array in self.arrays]
        return [f"def {name}({', '.join(parameters)}):", *arrays, *body]

    def assignment(self):
        targets = [self.postfix()]
        if symbol := self.accept("+=", "-="):
            return [self.assign(targets[0], f"({targets[0].read()} {symbol[0]} {self.value()})")]
        while self.accept("="):
            targets.append(self.expression())
        value = targets.pop()
        self.widths.update({target.code: value.size() for target in targets})
        return [self.assign(target, value.read()) for target in targets] or [value.read()]

    def assign(self, target, value):
        self.assigned.add(target.code)
        return target.write(value)

    def value(self):
        return self.expression().read()

    def expression(self):
        condition = self.binary(0)
        if not self.accept("?"):
            return condition
        chosen = self.value()
        self.expect(":")
        return Term(f"({chosen} if {condition.read()} else {self.value()})")

    def binary(self, level):
        left = self.unary()
        while BINDING.get(self.tokens[-1], -1) >= level:
            symbol = self.tokens.pop()
            right = self.binary(BINDING[symbol] + 1)
            left = Term(SPELLING.get(symbol, f"({{}} {symbol} {{}})").format(left.read(), right.read()))
        return left

    def unary(self):
        if symbol := self.accept("-", "+", "~", "!"):
            operand = self.unary()
            return Term(f"({'not ' if symbol == '!' else symbol}{operand.read()})", width=operand.size())
        return self.postfix()

    def postfix(self):
        term = self.primary()
        while symbol := self.accept(".", "["):
            term = replace(term, type=self.tokens.pop()) if symbol == "." else self.subscript(term)
        return term

    def subscript(self, term):
        low, width = self.value(), 1
        if self.accept("+:"):
            width = self.value()
        elif self.accept(":"):
            high, low = low, self.value()
            width = int(high) - int(low) + 1 if (high + low).isdigit() else f"({high} - {low} + 1)"
        self.expect("]")
        if term.code in self.arrays or term.code == "VGPR":
            return Term(f"{term.code}[{low}]", stride=term.stride)
        if term.stride:
            return Term(term.code, f"({low} * {term.stride})", 32)
        if isinstance(width, int) and width < 0:
            return Term(f"reverse_bits({term.read()}, {2 - width})")
        return Term(term.code, f"({term.offset} + {low})" if term.offset else low, width, sized_by_type=False)

    def primary(self):
        if self.accept("("):
            inner = self.expression()
            self.expect(")")
            return Term(inner.read(), width=inner.size())
        if self.accept("{"):
            code, width = "0", 0
            for part in self.listed(self.expression, "}"):
                code, width = (
                    f"({code} << {part.size()} | {part.read()} & {mask_of(part.size())})",
                    width + part.size(),
                )
            return Term(code, width=width)
        if cast := re.fullmatch(r"(\d+)'([A-Z]+)", self.tokens[-1]):
            self.tokens.pop()
            operand = self.primary().read()
            type = cast[2].lower() + cast[1]
            code = (
                f"alu.cast('{type}', {operand})" if type in OCP_FORMATS else Term(operand, type=type).read()
            )
            return Term(code, width=int(cast[1]))
        if number := NUMBER.fullmatch(self.tokens[-1]):
            self.tokens.pop()
            if "." not in number[2]:
                return Term(str(int(number[2], 0)), width=number[1] and int(number[1]))
            name = f"constant{len(self.constants)}"
            self.constants[name] = Real.of(float(number[2]))
            return Term(name)
        name = self.name()
        if self.accept("("):
            return self.call(name, self.listed(self.value, ")"))
        if name == "ROUND_MODE":
            return Term("alu.forced_rounding")
        while self.tokens[-1] == "." and self.tokens[-2].isupper():
            self.tokens.pop()
            name += "_" + self.tokens.pop()
        self.variables.add(name)
        return Term(name, width=self.widths.get(name), stride=STRIDES.get(name))

    def call(self, name, arguments):
        listed = ", ".join(arguments)
        if name.startswith(("v_", "s_")):
            return Term(f"alu.instruction('{name}', {listed})")
        if conversion := re.fullmatch(r"[a-z]+\d+_to_([a-z]+\d*)(_sr)?(_scale)?", name.lower()):
            to, method = conversion[1], "convert_stochastically" if conversion[2] else "convert"
            return Term(
                f"alu.{method}('{to}', {listed})", width=OCP_FORMATS[to].width if to in OCP_FORMATS else None
            )
        return Term(f"{name}({listed})", width=8 if name == "SAT8" else None)


def translate(text, library):
    """A function that takes an Alu and the variables by name, runs `text`, and returns all its variables.

    A variable that the text assigns starts as 0. One that it only reads must be given.
    """
    translator = Translator(text)
    body = translator.block()
    if translator.tokens != [None]:
        raise SyntaxError(f"unexpected {translator.tokens[-1]}")
    names = sorted(translator.variables - library.keys())
    parameters = [name + "=0" * (name in translator.assigned) for name in names]
    head = f"def run(alu, {', '.join(['*', *parameters] if names else [])}{', ' * bool(names)}**unused):"
    scope = library | translator.constants
    exec("\n".join([head, *body, "  return locals()"]), scope)
    return scope["run"]
