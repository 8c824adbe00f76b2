"""Random C expressions with no side effects.

Each carries a bound on its magnitude, which is how overflow is ruled out.
"""

from dataclasses import dataclass, field, replace
from typing import Callable

REALS = ("double", "float")
INTEGERS = ("int32_t", "int64_t", "uint32_t")
FULL_RANGE = {"int8_t": 2**7, "int32_t": 2**31, "int64_t": 2**63, "uint32_t": 2**32}

# These must cover what random_kernels.c and random_kernels.h give.
REAL_BOUND = 100
SMALL_BOUND = 1024
INDEX_BOUND = 10000
MOST_STEPS = 5

SAFE_FACTOR = 1e15  # The product of two fits in a float.

# The members of `item`, and the input arrays of numbers: name, type and bound.
MEMBERS = (("real", "double", REAL_BOUND), ("single", "float", REAL_BOUND), ("word", "int32_t", SMALL_BOUND),
           ("bytes[0]", "int8_t", 2**7), ("bytes[5]", "int8_t", 2**7))
INPUTS = (("reals", "double", REAL_BOUND), ("singles", "float", REAL_BOUND), ("words", "int32_t", SMALL_BOUND),
          ("longs", "int64_t", 2**63), ("bytes", "int8_t", 2**7))


@dataclass(frozen=True)
class Value:
    text: str
    type: str
    bound: float

    def __str__(self):
        return self.text


@dataclass(frozen=True)
class Array:
    name: str
    type: str
    bound: float
    length: int


@dataclass(frozen=True)
class Scope:
    """What code can name at one point."""

    constants: tuple = ()
    uniforms: tuple = ()  # the same in all iterations that reach this point together
    variables: tuple = ()
    arrays: tuple = ()

    def plus(self, **more):
        return replace(self, **{name: getattr(self, name) + (entry,) for name, entry in more.items()})


@dataclass
class Surroundings:
    """What is the same throughout a function. One that is not a kernel has no `element`."""

    element: Callable = None  # from an input's name and an index to C
    rank: int = 0
    functions: list = field(default_factory=list)  # of (double, int32_t), as Values that hold the name


def convert(value, type, bound=None):
    """The value as another type, folded into the bound."""
    if type in REALS:
        if value.type not in REALS and value.bound > INDEX_BOUND:
            value = Value(f"(({type}){value} * {64 / 2**int(value.bound).bit_length()!r}f)", type, 64)
        if value.bound > (bound or SAFE_FACTOR):
            value = Value(f"clamp_{value.type}({value})" if value.type in REALS else f"({value} % 100)",
                          value.type, REAL_BOUND)
        return value if value.type == type else Value(f"(({type}){value})", type, value.bound)
    if value.type in REALS:
        value = convert(value, value.type, 1e9)
        value = Value(f"((int32_t){value})", "int32_t", int(value.bound) + 1)
    if bound and bound < min(value.bound, FULL_RANGE[type]):
        value = Value(f"({value} % {bound})", "int32_t" if value.type == "int8_t" else value.type, bound)
    if value.type == type:
        return value
    return Value(f"(({type}){value})", type,
                 FULL_RANGE[type] if type == "uint32_t" else min(value.bound, FULL_RANGE[type]))


class Expressions:
    def __init__(self, random, surroundings):
        self.random = random
        self.pick = random.choice
        self.around = surroundings

    def chance(self, probability):
        return self.random.random() < probability

    def literal(self, type):
        if type in REALS:
            number = self.pick((0.1, 0.25, 0.7, 1.0, 1.5, 3.0, -0.3, -2.0))
            return Value(f"({number}{'f' if type == 'float' else ''})", type, abs(number))
        number = self.pick((1, 2, 3, 5, 7, 12, 100, -1, -6))
        return convert(Value(f"({number})", "int32_t", abs(number)), type)

    def below(self, scope, limit):
        """From 0 to limit - 1, and usually different in each iteration."""
        return f"((uint32_t){self.of('int32_t', scope, 0)} % (uint32_t){limit})"

    def index(self, scope):
        """Of an element that exists."""
        uniform = self.pick(scope.uniforms)
        return self.pick((
            "i", "i", "narrow", "natural", "n - 1 - i", "(int)n - 1 - narrow", "i / 2", "links[i]", "links[links[i]]",
            "(i == 0 ? n - 1 : i - 1)", "(i == n - 1 ? 0 : i + 1)", "(i + 1) % n", "(i + n - 1) % n",
            "(narrow + 1) % (int)n", "(natural + 3u) % (unsigned)n", "(narrow > 0 ? narrow - 1 : 0)",
            "teff_min(i + 2, n - 1)", "teff_max(i - 1, (teff_index)0)", "teff_max(narrow - 3, 0)",
            "((i + 1) & mask)", "((natural - 1u) & (unsigned)mask)", "(i & ~(teff_index)1)", "(uint8_t)i", "0", "n - 1",
            f"(uint32_t){convert(uniform, 'int32_t')} % (uint32_t)n",
            f"(i + (uint8_t){convert(uniform, 'int32_t')}) % n", self.local_index(scope)))

    def local_index(self, scope):
        return f"(uint32_t){convert(self.pick(scope.variables), 'int32_t')} % (uint32_t)n"

    def guarded_index(self, scope):
        """A condition, and an index that is out of bounds wherever the condition is false."""
        shift = convert(self.pick(scope.uniforms), "int32_t", 9)
        return self.pick((
            ("i + 1 < n", "i + 1"), ("i > 0", "i - 1"), ("narrow >= 2", "narrow - 2"), ("natural != 0", "natural - 1u"),
            ("2 * i < n", "2 * i"), ("i >= 20", "20"), ("i < zero", "n"), ("n - 2 - i >= 0", "n - 2 - i"),
            ("(holes[i] >= 0 && holes[i] < n)", "holes[i]"), ("(uint32_t)holes[i] < (uint32_t)n", "holes[i]"),
            (f"(i + {shift} >= 0 && i + {shift} < n)", f"i + {shift}")))

    def element(self, index):
        if self.chance(0.25):
            member, type, bound = self.pick(MEMBERS)
            return Value(f"{self.around.element('items', index)}.{member}", type, bound)
        name, type, bound = self.pick(INPUTS)
        return Value(self.around.element(name, index), type, bound)

    def grid_neighbour(self):
        def near(index, extent):
            return self.pick((index, f"({index} + 1) % {extent}", f"({index} == 0 ? {extent} - 1 : {index} - 1)",
                              f"teff_min({index} + 1, {extent} - 1)", f"{extent} - 1 - {index}"))

        return Value(self.pick((f"GRID({near('row', 'rows')}, {near('column', 'columns')})",
                                "(column > 0 ? GRID(row, column - 1) : 0.5)",
                                "(row + 1 < rows ? GRID(row + 1, column) : 0.5)")), "double", REAL_BOUND)

    def load(self, scope):
        if self.around.rank == 2 and self.chance(0.3):
            return self.grid_neighbour()
        if self.chance(0.15):
            index = self.pick(("3 * i", "3 * i + 2", "3 * narrow + 1", "2 * natural", "3 * (n - i) - 1", "i + 2 * n"))
            return Value(self.around.element("triples", index), "double", REAL_BOUND)
        if self.chance(0.35):
            guard, index = self.guarded_index(scope)
            value = self.element(index)
            return replace(value, text=f"({guard} ? {value} : 1)")
        return self.element(self.index(scope))

    def subscripted(self, array, scope):
        counter = convert(self.pick(scope.uniforms), "uint32_t")
        varying = convert(self.pick(scope.variables + scope.constants), "uint32_t")
        subscript = self.pick((self.random.randrange(array.length), f"{counter} % {array.length}",
                               f"{varying} % {array.length}"))
        return f"{array.name}[{subscript}]"

    def place(self, scope):
        """A local variable, or a part of one."""
        if not scope.arrays or self.chance(0.6):
            return self.pick(scope.variables)
        array = self.pick(scope.arrays)
        if array.type != "item":
            return Value(self.subscripted(array, scope), array.type, array.bound)
        member, type, bound = self.pick(MEMBERS)
        return Value(f"{self.subscripted(array, scope)}.{member}", type, bound)

    def leaf(self, scope):
        draw = self.random.random()
        if draw < 0.3 and self.around.element:
            return self.load(scope)
        if draw < 0.45:
            return self.pick(scope.constants)
        if draw < 0.55:
            return self.pick(scope.uniforms)
        if draw < 0.58:
            return Value(f"weights[{convert(self.pick(scope.variables), 'uint32_t')} % 5]", "double", REAL_BOUND)
        return self.place(scope)

    def of(self, type, scope, depth, bound=None):
        if depth <= 0:
            return convert(self.leaf(scope), type, bound)
        if self.around.functions and self.chance(0.12):
            function = self.pick(self.around.functions)
            arguments = f"{self.of('double', scope, 0, REAL_BOUND)}, {self.of('int32_t', scope, 0, SMALL_BOUND)}"
            return convert(replace(function, text=f"{function}({arguments})"), type, bound)
        own = type if type != "int8_t" and self.chance(0.8) else self.pick(REALS + INTEGERS)
        a = self.of(own, scope, depth - 1)
        b = self.literal(own) if self.chance(0.25) else self.of(own, scope, self.random.randrange(depth))
        if self.chance(0.15):
            text = self.pick((f"({self.condition(scope, 0)} ? {a} : {b})", f"teff_min({a}, {b})",
                              f"teff_max({a}, {b})"))
            return convert(Value(text, own, max(a.bound, b.bound)), type, bound)
        operation = self.real_operation if own in REALS else self.integer_operation
        text, size = self.pick(operation(a, b, scope))
        return convert(Value(f"({text})", own, size), type, bound)

    def real_operation(self, a, b, scope):
        f = "f" if a.type == "float" else ""
        x, whole = self.of(a.type, scope, 0), self.of("int32_t", scope, 0, SMALL_BOUND)
        forms = 2 * [(f"{a} + {b}", a.bound + b.bound), (f"{a} - {b}", a.bound + b.bound),
                     (f"{a} * {b}", a.bound * b.bound)] + [
            (f"{a} * {b} + {x}", a.bound * b.bound + x.bound),
            (f"{a} / (1 + fabs{f}({b}))", a.bound),
            (f"copysign{f}({a}, {b})", a.bound),
            (f"{self.pick(('floor', 'ceil', 'trunc', 'rint', 'round'))}{f}({a}) - {b}", a.bound + b.bound + 1),
            (f"{x} >= 0 ? sqrt{f}({x}) : {a}", max(a.bound, x.bound, 1)),
            (f"{x} < 0.5{f} ? {a} : {b} / sqrt{f}({x})", max(a.bound, 2 * b.bound)),
            (f"fabs{f}({x}) > 0.125{f} ? {a} / {x} : {b}", max(8 * a.bound, b.bound)),
            (f"{whole} != 0 ? {a} / {whole} : {b}", max(a.bound, b.bound))]
        if self.around.element:
            wild = self.around.element("wild", self.index(scope))
            forms += [(f"fabs({wild}) < 10 ? ({a.type})({wild} * {wild}) : {a}", max(a.bound, 100)),
                      (f"fabs({wild}) < 10 ? ({a.type}){wild} * {b} : {a}", max(a.bound, 10 * b.bound)),
                      (f"i < zero ? {a} + 1.0{f} / zero : {b}", b.bound)]
        return forms

    def integer_operation(self, a, b, scope):
        type, full = a.type, FULL_RANGE[a.type]
        unsigned = type if type == "uint32_t" else "u" + type

        def arithmetic(operator, bound):
            if type != "uint32_t" and bound < full:
                return f"{a} {operator} {b}", bound
            return f"({type})(({unsigned}){a} {operator} ({unsigned}){b})", full

        x, real = self.of(type, scope, 0), self.of(self.pick(REALS), scope, 0)
        # The most negative number has no quotient by -1.
        divides = f"{x} != 0" if a.bound < full or type == "uint32_t" else f"{x} > 0"
        either = max(a.bound, b.bound)
        bits = full if type == "uint32_t" else min(full, 2**int(either).bit_length())
        count = self.below(scope, 63 if type == "int64_t" else 31)
        forms = 2 * [arithmetic("+", a.bound + b.bound), arithmetic("-", a.bound + b.bound),
                     arithmetic("*", a.bound * b.bound)] + [
            (f"{a} {self.pick('&|^')} {b}", bits),
            (f"{a} >> {self.pick((1, 3, count))}", a.bound),
            (f"({type})(({unsigned}){a} << {self.pick((1, 9, count))})", full),
            (f"{a} {self.pick('/%')} {self.pick((2, 3, 8, 10))}", a.bound),
            (f"{divides} ? {a} / {x} : {b}", either),
            (f"{divides} ? {a} % {x} : {b}", either),
            (f"({type})({self.condition(scope, 0)})", 1),
            (f"{real} >= 0 && {real} < 1000 ? ({type})(uint32_t){real} : {a}", max(a.bound, 1000))]
        if self.around.element:
            wild = self.around.element("wild", self.index(scope))
            forms += 2 * [(f"{wild} > -1 && {wild} < 10 ? ({type}){wild} : {a}", max(a.bound, 10))]
            forms += [(f"i < zero ? ({type})(steps / zero) : {a}", a.bound)]
        return forms

    def uniform_condition(self, scope):
        return f"({convert(self.pick(scope.uniforms), 'int32_t')} % {self.pick((2, 3))} {self.pick(('==', '!='))} 0)"

    def condition(self, scope, depth):
        if depth > 0 and self.chance(0.5):
            return f"({self.condition(scope, depth - 1)} {self.pick(('&&', '||'))} {self.condition(scope, depth - 1)})"
        draw = self.random.random()
        if draw < 0.15:
            return self.uniform_condition(scope)
        if draw < 0.3 and self.around.element:
            guard, index = self.guarded_index(scope)
            return self.pick((f"({guard} && {self.element(index)} > 0)", f"(!({guard}) || {self.element(index)} < 0)"))
        if draw < 0.55:
            return f"({self.below(scope, self.pick((2, 3, 4)))} {self.pick(('==', '!='))} 1)"
        type = self.pick(REALS + INTEGERS)
        other = self.literal(type) if self.chance(0.4) else self.of(type, scope, 0)
        return f"({self.of(type, scope, depth)} {self.pick(('<', '<=', '>', '>='))} {other})"
