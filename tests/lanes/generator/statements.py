"""Random C statements, as lists of lines. Every loop has a counter that nothing else changes, so all end."""

from dataclasses import dataclass, replace

from expressions import (FULL_RANGE, MEMBERS, MOST_STEPS, REAL_BOUND, REALS, SMALL_BOUND, Array, Expressions, Value,
                         convert)

KINDS = (("double", REAL_BOUND), ("float", REAL_BOUND), ("int32_t", SMALL_BOUND), *FULL_RANGE.items())
DEEPEST = 4
MOST_LOOPS = 3


@dataclass(frozen=True)
class Nest:
    """The statements around a point."""

    depth: int = 0
    labels: tuple = ()  # one after each loop
    may_break: bool = False


def indented(lines):
    return ["  " + line for line in lines]


def braced(head, lines, tail=""):
    return [f"{head} {{".lstrip(), *indented(lines), "}" + tail]


class Statements(Expressions):
    """A subclass says how its function gives results, with `effect` and `leave`."""

    def __init__(self, random, surroundings, budget):
        super().__init__(random, surroundings)
        self.budget = budget
        self.names = 0
        self.targets = set()

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def value_for(self, place, scope):
        return self.of(place.type, scope, self.pick((1, 1, 2)), place.bound)

    def declare_variable(self, scope, first_value=None):
        variable = Value(self.fresh("v"), *self.pick(KINDS))
        value = convert(first_value, variable.type, variable.bound) if first_value else self.value_for(variable, scope)
        return [f"{variable.type} {variable} = {value};"], scope.plus(variables=variable)

    def declare_array(self, scope):
        type, bound = ("item", 0) if self.chance(0.3) else self.pick(KINDS)
        array = Array(self.fresh("a"), type, bound, self.pick((2, 3, 4, 5, 8, 9, 70)))
        head = f"{type} {array.name}[{array.length}]"
        if self.chance(0.4):
            lines = [head + " = {0};"]
        elif type == "item":
            first = self.around.element("items", self.index(scope)) if self.around.element else "{.word = 3}"
            lines = [f"{head} = {{{first}, {{.real = {self.of('double', scope, 0, REAL_BOUND)}}}}};"]
        elif self.chance(0.3):
            lines = [f"{head} = {{{self.of(type, scope, 0, bound)}, {self.of(type, scope, 0, bound)}}};"]
        else:
            counter = Value(self.fresh("k"), "int32_t", array.length)
            value = self.of(type, replace(scope, uniforms=(counter,)), 1, bound)
            lines = [head + ";", f"for (int {counter} = 0; {counter} < {array.length}; {counter}++)",
                     f"  {array.name}[{counter}] = {value};"]
        return lines, scope.plus(arrays=array)

    def assignment(self, scope):
        place = self.place(scope)
        twins = [other for other in scope.variables if (other.type, other.bound) == (place.type, place.bound)]
        structs = [array for array in scope.arrays if array.type == "item"]
        if structs and self.chance(0.15):
            array = self.pick(structs)
            return [f"{self.subscripted(array, scope)} = {self.subscripted(self.pick(structs), scope)};"]
        if twins and self.chance(0.08):
            place = replace(place, text=f"*({self.condition(scope, 0)} ? &{place} : &{self.pick(twins)})")
        if self.chance(0.1):
            return [f"{place} = {convert(self.pick(scope.uniforms), place.type, place.bound)};"]
        value = self.value_for(place, scope)
        if self.chance(0.5):
            # Keeping part of the old value lets a statement that runs once too often show.
            if place.type in REALS:
                value = Value(f"({place} / 2 - {value} / 2)", place.type, place.bound)
            else:
                value = convert(Value(f"((int64_t)((uint64_t){place} * 3 + (uint64_t){value}))", "int64_t", 2**63),
                                place.type, place.bound)
        return [f"{place} = {value};"]

    def branch(self, scope, nest):
        lines = braced(f"if ({self.condition(scope, 1)})", self.block(scope, nest))
        if self.chance(0.5):
            lines[-1:] = braced("} else", self.block(scope, nest))
        return lines

    def switch(self, scope, nest):
        uniform = f"{convert(self.pick(scope.uniforms), 'uint32_t')} % 6"
        labels = [f"case {number}:" for number in self.random.sample(range(6), self.pick((2, 3, 4)))]
        if self.chance(0.6):
            labels.insert(self.random.randrange(len(labels) + 1), "default:")
        lines = []
        for label in labels:
            body = self.block(scope, replace(nest, may_break=True), most=1)
            lines += braced(label, body + ["break;"] * self.chance(0.7))
        return braced(f"switch ({uniform if self.chance(0.25) else self.below(scope, 6)})", lines)

    def loop(self, scope, nest):
        """Gives the scope too, since the counter lives on and shows when each iteration left."""
        counter, label = Value(self.fresh("k"), self.pick(("int32_t", "int64_t")), MOST_STEPS + 2), self.fresh("after")
        inside = scope.plus(uniforms=counter)
        limits = [self.pick((2, 3, 4)), f"(int){self.below(scope, MOST_STEPS + 1)}"]
        limit = self.pick(limits + ["steps"] * bool(self.around.element))
        goes_on = f"{counter} < {limit}"
        if self.chance(0.3):
            goes_on += f" && {self.condition(inside, 0)}"
        form = self.pick(("for", "for", "while", "do", "forever"))
        first = self.below(scope, 3) if self.chance(0.2) else 0
        within = replace(nest, labels=nest.labels + (label,), may_break=True)
        body = self.block(inside, within)
        if self.chance(0.4):
            body = self.jump(inside, within) + body
        if self.chance(0.4):
            body += self.jump(inside, within) + self.assignment(inside)
        if form == "for":
            lines = braced(f"for (; {goes_on}; {counter}++)", body)
        elif form == "while":
            lines = braced(f"while ({goes_on})", [f"{counter}++;"] + body)
        elif form == "do":
            lines = braced("do", [f"{counter}++;"] + body, f" while ({goes_on});")
        else:
            lines = braced("for (;;)", [f"if (!({goes_on})) break;", f"{counter}++;"] + body)
        lines = [f"{counter.type} {counter} = {first};"] + lines
        if label in self.targets:
            lines += self.assignment(scope) + [f"{label}:;"]
        return lines, scope.plus(constants=counter)

    def jump(self, scope, nest):
        ways = ["return"] + ["break"] * nest.may_break * 2 + ["continue"] * 3 * bool(nest.labels)
        ways += ["goto"] * len(nest.labels)**2
        way, condition = self.pick(ways), self.condition(scope, 1)
        if way == "return":
            return braced(f"if ({condition} && {self.below(scope, 4)} == 1)", self.leave(scope))
        if way == "goto":
            label = self.pick(nest.labels[:-1] or nest.labels)
            self.targets.add(label)
            way += " " + label
        return braced(f"if ({condition})", (self.assignment(scope) if self.chance(0.4) else []) + [way + ";"])

    def statement(self, scope, nest):
        self.budget -= 1
        inner, draw = replace(nest, depth=nest.depth + 1), self.random.random()
        if self.budget > 0 and nest.depth < DEEPEST:
            if draw < 0.36 and len(nest.labels) < MOST_LOOPS:
                return self.loop(scope, inner)
            if draw < 0.5:
                return self.branch(scope, inner), scope
            if draw < 0.56:
                return self.switch(scope, inner), scope
        draw = self.random.random()
        if draw < (0.3 if nest.labels else 0.08):
            return self.jump(scope, nest), scope
        if draw > 0.75:
            return self.effect(scope), scope
        return self.assignment(scope), scope

    def block(self, scope, nest, most=3):
        lines = []
        if self.chance(0.15):
            lines, scope = self.declare_array(scope) if self.chance(0.3) else self.declare_variable(scope)
        for _ in range(self.random.randint(1, most)):
            more, scope = self.statement(scope, nest)
            lines += more
        return lines + self.assignment(scope)

    def digest(self, scope):
        """Declares `digest`, which depends on every bit of every local variable."""
        def stir(text, type):
            return f"digest = stir(digest, {f'bits_of({text})' if type in REALS else f'(uint64_t){text}'});"

        lines = ["uint64_t digest = 0;"] + [stir(value, value.type) for value in scope.variables + scope.constants]
        for array in scope.arrays:
            parts = [(f".{name}", type) for name, type, _ in MEMBERS] if array.type == "item" else [("", array.type)]
            lines += braced(f"for (int at = 0; at < {array.length}; at++)",
                            [stir(f"{array.name}[at]{part}", type) for part, type in parts])
        return lines

    def body(self, scope, first_values, arrays):
        lines = []
        for value in first_values:
            more, scope = self.declare_variable(scope, value)
            lines += more
        for _ in range(arrays):
            more, scope = self.declare_array(scope)
            lines += more
        while self.budget > 0:
            more, scope = self.statement(scope, Nest())
            lines += more
        return lines + self.leave(scope)
