"""Generates small random programs that propagate values into a library's guards."""

import random

LIBRARY = """\
import contextlib, functools

def rate(p):
    if p > 5:
        raise ValueError(p)
    return p

def kind(p):
    if not isinstance(p, int):
        raise TypeError("not an integer")
    return p

def lowered(function):
    @functools.wraps(function)
    def wrapper(p):
        return function(p - 3)
    return wrapper

def lenient(function):
    def wrapper(p):
        try:
            return function(p)
        except ValueError:
            return 0
    return wrapper

def unless(flag, p):
    if flag:
        return 1
    return rate(p)

def first_small(items):
    for item in items:
        if item < 3:
            return item
    raise LookupError(items)

def each(items):
    for item in items:
        yield rate(item)

def reset(box):
    box.value = 0

class Clamped:
    def __get__(self, instance, owner):
        return instance.hidden
    def __set__(self, instance, value):
        instance.hidden = min(value, 5)

class Box:
    clamped = Clamped()
    def __init__(self, value):
        self.value = self.hidden = value
    @property
    def double(self):
        return self.value * 2
    def check(self):
        return rate(self.value)

class Swallow:
    def __init__(self, flag):
        self.flag = flag
    def __enter__(self):
        return self
    def __exit__(self, kind, error, traceback):
        return self.flag

@contextlib.contextmanager
def setting(box, value):
    old, box.value = box.value, value
    try:
        yield
    finally:
        box.value = old
"""

HEADER = """\
import contextlib
import lib
def main(u, v, call, some):
    a, b = {}, {}
    xs, ys = [{}, {}], [{}]
    d = {{"k": {}}}
    box, other = lib.Box({}), lib.Box({})
    it = iter([{}, {}, {}])
    def get(): return a
    def put(value):
        nonlocal a
        a = value
"""

VALUES = [
    *("{n}", "{n}", "a", "b", "a", "b", "xs[0]", "xs[-1]", "ys[0]", "d['k']", "d.get('j', {n})"),
    *("box.value", "other.value", "box.double", "box.clamped", "get()", "len(xs)", "sum(xs)"),
    *("max(ys)", "(a if {c} else {n})", "(u and a or b)", "next(it, {n})", "(a + {n}) // 2"),
    *("[x + 1 for x in xs][-1]", "sum(x for x in xs if {c})", "sorted(xs)[0]", "len(d)"),
    *("getattr(box, 'extra', {n})", "(lambda: b)()", "min(map(abs, xs))", "[*xs, *ys][1]"),
]
CONDITIONS = [
    "u",
    "v",
    "not u",
    "u and v",
    "u or a > 4",
    "a > 4",
    "b in xs",
    "'j' in d",
    "xs is ys",
]
GUARDS = [
    *(
        "lib.rate({v})",
        "lib.rate({v})",
        "lib.rate({v})",
        "lib.lowered(lib.rate)({v})",
        "box.check()",
    ),
    *(
        "lib.lenient(lib.rate)({v})",
        "lib.unless({c}, {v})",
        "lib.first_small(xs)",
        "lib.kind({v} / 1 if {c} else 1)",
    ),
    *("list(lib.each(xs))", "next(lib.each(xs))", "any(lib.each(ys))", "lib.rate(*ys[:1])"),
]
SIMPLE_STATEMENTS = [
    *("a = {v}", "b = {v}", "a, b = b, {v}", "a += {v}", "xs[0] = {v}", "ys[-1] = {v}", "ys = xs"),
    *(
        "xs.insert(0, {v})",
        "ys += [{v}]",
        "xs = list(ys)",
        "xs.reverse()",
        "ys = xs if {c} else ys",
    ),
    *(
        "d['k'] = {v}",
        "d['j'] = {v}",
        "d.pop('j', None)",
        "d.update(k={v})",
        "d.setdefault('j', {v})",
    ),
    *("d['k' if {c} else 'j'] = {v}", "box.value = {v}", "other = box", "other.value = {v}"),
    *("other = box if {c} else other", "box.clamped = {v}", "box.extra = {v}", "lib.reset(other)"),
    *("setattr(box, 'value' if {c} else 'extra', {v})", "vars(box).update(value={v})", "put({v})"),
    *("call(xs)", "call(d)", "call(box)", "call(put)", "call([ys])", "call(it)", "call(xs.append)"),
    *("call(lambda n: xs.insert(0, n))", "[xs, ys][int(u)][0] = {v}", "it = iter(list(xs))"),
    *("call(None)", "if {c}: return", "if {c}: raise KeyError", "it = (x + b for x in list(xs))"),
]
COMPOUND_STATEMENTS = [
    ["if {c}:"],
    ["if {c}:", "else:"],
    ["for b in {items}:"],
    ["for b in {items}:", "else:"],
    ["while call(0) and next(it, 0) > 2 and ({c}):"],
    ["try:", "except {error}:"],
    ["try:", "except {error}:", "else:"],
    ["try:", "finally:"],
    ["with lib.Swallow({c}):"],
    ["with lib.setting(box, {v}):"],
    ["with contextlib.suppress({error}):"],
]


class ProgramGenerator:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def fill_template(self, template, depth=0):
        choose = self.random.choice
        return template.format(
            n=self.random.randrange(10),
            c=choose(CONDITIONS),
            v=self.fill_template(choose(VALUES), depth + 1) if depth < 1 else "",
            items=choose(["some", "some", "(1, 7)", "list(xs)", "lib.each(tuple(ys))", "range(3)"]),
            error=choose(["ValueError", "KeyError", "OSError", "Exception"]),
        )

    def generate_block(self, depth, length, in_loop):
        for _ in range(length):
            sample, indent = self.random.random(), "    " * depth
            if sample < 0.25 and depth < 4:
                for header in self.random.choice(COMPOUND_STATEMENTS):
                    yield indent + self.fill_template(header)
                    is_in_loop = header.startswith(("for", "while")) or (
                        in_loop and header != "finally:"
                    )
                    yield from self.generate_block(depth + 1, self.random.randint(1, 3), is_in_loop)
            elif sample < 0.32 and in_loop:
                yield indent + self.fill_template(
                    "if {c}: " + self.random.choice(["break", "continue"])
                )
            else:
                yield indent + self.fill_template(
                    self.random.choice(GUARDS if sample > 0.75 else SIMPLE_STATEMENTS)
                )


def generate_program(seed):
    generator = ProgramGenerator(seed)
    header = HEADER.format(*(generator.random.randrange(10) for _ in range(11)))
    lines = [
        *generator.generate_block(1, 7, False),
        "    " + generator.fill_template(generator.random.choice(GUARDS)),
    ]
    return header + "\n".join(lines) + "\n"
