"""Random kernels, each with the same body as a plain loop, and the functions that they call."""

from dataclasses import dataclass
from random import Random

from expressions import (INDEX_BOUND, INPUTS, MEMBERS, MOST_STEPS, REAL_BOUND, SMALL_BOUND, Scope, Surroundings, Value)
from statements import Statements, braced

REDUCTIONS = (("sum", "int64_t", "sum"), ("max", "double", "peak"), ("max", "int32_t", "most"),
              ("bor", "uint32_t", "bits"))


class Callee(Statements):
    """A function of a real and an integer, which may also write through a pointer."""

    def __init__(self, random, name, callees, has_pointer):
        super().__init__(random, Surroundings(functions=list(callees)), budget=random.randint(1, 4))
        self.has_pointer = has_pointer
        self.result = Value(name, *self.pick((("double", REAL_BOUND), ("float", REAL_BOUND), ("int32_t", SMALL_BOUND))))
        self.head = f"{self.result.type} {name}(double x, int32_t m{', double *extra' * has_pointer})"
        arguments = (Value("x", "double", REAL_BOUND), Value("m", "int32_t", SMALL_BOUND))
        self.lines = braced(self.head, self.body(Scope(arguments, arguments[1:]), arguments, self.chance(0.25)))

    def effect(self, scope):
        if not self.has_pointer:
            return self.assignment(scope)
        return [f"*extra = {self.of('double', scope, 1, REAL_BOUND)};"]

    def leave(self, scope):
        return (self.effect(scope) if self.has_pointer else []) + [f"return {self.value_for(self.result, scope)};"]


@dataclass(frozen=True)
class Role:
    declaration: str
    argument: str
    parameter: str  # of the plain loop's body
    plain_argument: str
    preparation: str = ""  # before each iteration of the plain loop


class Kernel(Statements):
    def __init__(self, seed):
        random = Random(seed)
        self.name = f"kernel_{seed}"
        self.rank = 2 if seed % 4 == 3 else 1
        self.column_major = self.rank == 2 and random.random() < 0.4
        self.roles = {}
        super().__init__(random, Surroundings(self.input, self.rank), budget=random.choice((2, 6, 10, 16)))
        self.near, self.far = [], []
        for number in range(random.randrange(3)):
            # A function in the second file cannot call a static one of the first.
            is_far = not self.near and self.chance(0.6)
            callee = Callee(random, f"callee_{seed}_{number}", self.around.functions, has_pointer=False)
            (self.far if is_far else self.near).append(callee)
            self.around.functions.append(callee.result)
        self.writer = Callee(random, f"writer_{seed}", (), has_pointer=True) if self.chance(0.4) else None
        if self.writer:
            self.pick((self.near, self.far)).append(self.writer)
        self.reductions = random.sample(REDUCTIONS, self.pick((0, 0, 1, 2)))
        self.lines = self.whole_body()

    def shaped(self, name):
        if self.rank == 1:
            return f"v->{name}"
        if self.column_major:
            return f"teff_transpose(teff_reshape(v->{name}, s->columns, s->rows), 0, 1)"
        return f"teff_reshape(v->{name}, s->rows, s->columns)"

    def add_value(self, type, name):
        self.roles[name] = Role(f"value({type}, {name})", f"s->{name}", f"{type} {name}", f"s->{name}")

    def add_array(self, access, type, name, as_span):
        declaration = f"{access}({type}, 1, {name})" if as_span else f"{access}_array({type}, {name})"
        const = "const " * (access == "in")
        self.roles.setdefault(name, Role(declaration, f"v->{name}", f"{const}{type} *{name}", f"a->{name}"))

    def subscript(self, name, index):
        return f"{name}[{index}]" if "_array" in self.roles[name].declaration else f"AT({name}, {index})"

    def input(self, name, index):
        types = {"items": "item", "triples": "double", "wild": "double", **{n: type for n, type, _ in INPUTS}}
        self.add_array("in", types[name], name, self.chance(0.4))
        return self.subscript(name, index)

    def own_input(self):
        name, type, bound = self.pick(INPUTS)
        view, index = self.shaped(name), "i"
        if self.rank == 1 and self.chance(0.2):
            view, index = f"teff_step({view}, 0, -1)", "s->n - 1 - i"
        own = self.fresh("own")
        self.roles[own] = Role(f"each_in({type}, {own})", view, f"{type} {own}", f"a->{name}[{index}]")
        return Value(own, type, bound)

    def own_output(self, type, name):
        """This iteration's element, through whichever role the kernel has for that array."""
        if name not in self.roles:
            role = self.pick(("each_out", "each_inout", "inout"))
            if role == "inout":
                self.add_array(role, type, name, self.chance(0.4))
            else:
                self.roles[name] = Role(f"{role}({type}, {name})", self.shaped(name), f"{type} *{name}",
                                        f"&a->{name}[i]", f"a->{name}[i] = ({type}){{0}};" if role == "each_out" else "")
        if self.roles[name].declaration.startswith("each"):
            return f"(*{name})"
        return self.subscript(name, self.pick(("i", "narrow", "natural")))

    def output(self, scope):
        """A place that no other iteration touches."""
        draw = self.random.random()
        if draw < 0.4:
            name, type, bound, index = self.pick((
                ("out_triples", "double", REAL_BOUND, f"3 * i + {self.pick((0, 2, self.below(scope, 3)))}"),
                ("out_reversed", "float", REAL_BOUND, "n - 1 - i"),
                ("out_permuted", "int32_t", SMALL_BOUND, "links[i]")))
            self.add_array("inout", type, name, self.chance(0.4))
            return Value(self.subscript(name, index), type, bound)
        if draw < 0.55:
            member, type, bound = self.pick(MEMBERS)
            return Value(f"{self.own_output('item', 'out_items')}.{member}", type, bound)
        name, type, bound = self.pick([entry for entry in INPUTS if entry[0] != "longs"])
        return Value(self.own_output(type, "out_" + name), type, bound)

    def reduction(self, scope, operation, type, name):
        self.roles[name] = Role(f"reduce({operation}, {type}, {name})", f"&t->{name}", f"{type} *{name}", f"&t->{name}")
        value = self.of("int32_t" if operation == "sum" else type, scope, 1)
        if operation == "sum":
            return f"*sum += {value};"
        if operation == "bor":
            return f"*bits |= 1u << {value} % 32;"
        return self.pick((f"*{name} = teff_max(*{name}, {value});", f"if ({value} > *{name}) *{name} = {value};"))

    def effect(self, scope):
        if self.reductions and self.chance(0.4):
            return [self.reduction(scope, *self.pick(self.reductions))]
        if self.writer and self.chance(0.4):
            arguments = f"{self.of('double', scope, 0, REAL_BOUND)}, {self.of('int32_t', scope, 0, SMALL_BOUND)}"
            return [f"{self.writer.result}({arguments}, &written);"]
        if self.chance(0.1):
            structs = [self.subscripted(array, scope) for array in scope.arrays if array.type == "item"]
            source = self.pick(structs) if structs else self.input("items", self.index(scope))
            return [f"{self.own_output('item', 'out_items')} = {source};"]
        place = self.output(scope)
        guard = f"if ({self.condition(scope, 0)}) " * self.chance(0.5)
        readable = scope.plus(constants=place) if self.chance(0.5) else scope
        return [f"{guard}{place} = {self.value_for(place, readable)};"]

    def leave(self, scope):
        lines = self.effect(scope) + [self.reduction(scope, *reduction) for reduction in self.reductions]
        return lines + self.digest(scope) + [f"{self.own_output('int64_t', 'out_longs')} = (int64_t)digest;", "return;"]

    def whole_body(self):
        for type, name in (("teff_index", "n"), ("teff_index", "mask"), ("int32_t", "steps"), ("int32_t", "zero"),
                           ("double", "scale")):
            self.add_value(type, name)
        for name in ("links", "holes"):
            self.add_array("in", "int32_t", name, as_span=False)
        lines = ["const int narrow = (int)i;", "const unsigned natural = (unsigned)i;"]
        constants = (Value("i", "int64_t", INDEX_BOUND), Value("narrow", "int32_t", INDEX_BOUND), self.own_input(),
                     self.own_input())
        if self.rank == 2:
            self.add_value("teff_index", "rows")
            self.add_value("teff_index", "columns")
            self.roles["grid"] = Role("in(double, 2, grid)", self.shaped("reals"), "const double *grid", "a->reals")
            lines.insert(0, f"const teff_index i = {self.flat_index('row', 'column', '')};")
            constants += (Value("row", "int64_t", INDEX_BOUND), Value("column", "int64_t", INDEX_BOUND))
        uniforms = (Value("steps", "int32_t", MOST_STEPS), Value("n", "int64_t", INDEX_BOUND),
                    Value("scale", "double", REAL_BOUND))
        scope = Scope(constants, uniforms)
        if self.writer:
            lines.append("double written = 0;")
            scope = scope.plus(variables=Value("written", "double", REAL_BOUND))
        first_values = [*constants[2:4], self.element("i"), self.pick(uniforms), None]
        return lines + self.body(scope, first_values, self.pick((0, 0, 1, 2)))

    def flat_index(self, row, column, owner):
        return f"{column} * {owner}rows + {row}" if self.column_major else f"{row} * {owner}columns + {column}"

    def listed(self, part):
        return ", ".join(getattr(role, part) for role in self.roles.values())

    def as_kernel(self):
        indices = "i" if self.rank == 1 else "row, column"
        bounds = "s->first, s->n" if self.rank == 1 else "0, s->rows, s->first, s->columns"
        return (braced(f"TEFF_KERNEL({self.name}, ({indices}), {self.listed('declaration')})", self.lines) +
                braced(f"static void launch_{self.name}(const shape *s, const views *v, totals *t)",
                       [f"{self.name}(teff_range({bounds}), {self.listed('argument')});"]))

    def as_loop(self):
        indices = ("i",) if self.rank == 1 else ("row", "column")
        step = [role.preparation for role in self.roles.values() if role.preparation]
        step.append(f"body_{self.name}({', '.join(indices)}, {self.listed('plain_argument')});")
        if self.rank == 1:
            loop = braced("for (teff_index i = s->first; i < s->n; i++)", step)
        else:
            loop = braced("for (teff_index row = 0; row < s->rows; row++)",
                          braced("for (teff_index column = s->first; column < s->columns; column++)",
                                 [f"const teff_index i = {self.flat_index('row', 'column', 's->')};"] + step))
        parameters = "".join(f"teff_index {index}, " for index in indices) + self.listed("parameter")
        return (["#undef GRID", f"#define GRID(r, c) grid[{self.flat_index('(r)', '(c)', '')}]"] +
                braced(f"static void body_{self.name}({parameters})", self.lines) +
                braced(self.loop_head(), loop))

    def loop_head(self):
        return f"void loop_{self.name}(const shape *s, const arrays *a, totals *t)"
