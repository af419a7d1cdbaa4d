"""Random rule files that parse, and damage to do to real ones."""

import re

NAMES = ("x", "y", "_", "rest", "größe", "f32", "order", "a_rather_long_name_for_a_variable")
OPS = ("tf.Neg", "tf.FusedBatchNormV3", "my.op")
ATOMS = ("0", "1.50", "2e-3", "true", '"a // b"', r'"\"\\\n"', "tensor<2x?xcomplex<f32>>")
OPERATORS = ("or", "and", "+", "-", "*", "/", "%", "==", "<=", "in", "not in", "after")
COMMENTS = ("// note", "/// doc", "//", '// "quoted', "//// ruled")
MLIR = '"""\n\t  func.func @f() {\n\n\t    return // here\n\t  }  \n"""'
TOKEN = re.compile(
    r'"""[\s\S]*?"""|"(?:[^"\\\n]|\\.)*"|//.*|tensor<\S*>|\.{2,3}|<?=>|->|\w[\w.]*\w|\S'
)


class Writer:
    """Writes lists of tokens. Operands are parenthesized, so that any nesting parses."""

    def __init__(self, random):
        self.random = random

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else [choice] if isinstance(choice, str) else choice

    def maybe(self, *tokens):
        return self.pick([], list(tokens))

    def some(self, make, least=0, most=3, between=","):
        parts = [make() for _ in range(self.random.randint(least, most))]
        return [token for part in parts for token in (*filter(None, [between]), *part)][
            bool(between) :
        ]

    def names(self):
        return self.some(lambda: self.pick(*NAMES), 1)

    def items(self, depth, least=0):
        return self.some(lambda: ["(", *self.expression(depth), ")", *self.maybe("...")], least)

    def loop(self, depth=1):
        target = self.pick("x", ["x", ",", "y"], ["[", "x", ",", "(", "y", ",", "_", ")", "]"])
        return ["for", *target, "in", "(", *self.expression(depth), ")"]

    def attributes(self, depth):
        entries = self.some(
            lambda: ["axis", *self.maybe("=", *self.expression(depth)), ","], 0, 3, ""
        )
        return self.maybe("{", *entries, *self.pick([], "..", ["..", "rest"]), "}")

    def expression(self, depth=3):
        if not depth or self.random.random() < 0.15:
            return self.pick(*NAMES, *OPS, *ATOMS)
        depth -= 1

        def part():
            return ["(", *self.expression(depth), ")"]

        def call():
            return [*self.pick(*OPS, "f"), "(", *self.items(depth), ")", *self.attributes(depth)]

        def comprehension():
            return [*part(), *self.loop(depth), *self.maybe("if", *part())]

        return self.pick(
            call,
            lambda: [*call(), "->", *part()],
            lambda: [*part(), *self.pick(*OPERATORS), *part()],
            lambda: [*part(), *self.pick(*OPERATORS), *part(), *self.pick(*OPERATORS), *part()],
            lambda: [*self.pick("-", "not", "const", "splat", "island", ["y", "@"]), *part()],
            lambda: [*part(), "if", *part(), "else", *part()],
            lambda: [*part(), "[", *part(), "]"],
            lambda: [*part(), "[", *self.maybe(*part()), ":", *self.maybe(*part()), "]"],
            lambda: ["[", *self.items(depth), "]"],
            lambda: ["(", *part(), ",", *self.items(depth), ")"],
            lambda: [*self.pick(["["]), *comprehension(), "]"],
            lambda: ["f", "(", *comprehension(), ")"],
        )

    def clauses(self):
        def clause():
            return self.pick(
                lambda: ["where", *self.expression()],
                lambda: ["let", *self.loop(0)[1:-4], "=", *self.expression()],
                lambda: ["assumes", *self.names(), *self.maybe("if", *self.expression(1))],
                lambda: [*self.pick("drops", "duplicates"), *self.names()],
            )

        return self.some(clause, 0, 2, "")

    def test(self):
        parameters = self.some(lambda: ["x", ":", "tensor<*xf32>"])
        head = ["test", *self.maybe('"title"'), *self.maybe("(", *parameters, ")")]
        head += self.maybe("for_runtime")
        head += [*self.maybe("with", *self.names()), *self.maybe("without", *self.names()), ":"]
        side = self.random.choice([lambda: [MLIR], lambda: self.items(2, 1)])
        return [*head, *side(), *self.pick("stays", lambda: ["=>", *side()])]

    def declaration(self):
        loops = self.some(self.loop, 0, 2, "")
        return self.pick(
            lambda: [
                *("rule", "r", *loops, ":", *self.items(3, 1), *self.pick("=>", "<=>")),
                *(*self.items(3, 1), *self.clauses(), *self.some(self.test, 0, 2, "")),
            ],
            lambda: ["def", "d", *self.maybe("(", *self.names(), ")"), "=", *self.expression(4)],
            lambda: ["analysis", "a", ":", "case", *self.expression(), *loops, *self.clauses()],
            lambda: [
                *("op", "my.op", "(", *self.items(0), ")", *self.attributes(1)),
                *(*self.maybe("->", *self.items(1, 1)), *self.maybe("is", *self.names())),
            ],
            lambda: ["cost", *self.expression(1), *loops, "=", *self.expression(), *self.clauses()],
            lambda: ["avoid", *self.expression(1), *loops, *self.clauses()],
            lambda: ["import", *self.pick("x", '"a b/ü.rules"')],
            lambda: ["set", "s", "=", *self.names()],
            lambda: ["schedule", "s", "=", *self.some(self.names, 1, 3, ";")],
        )


def rule_file(random):
    """With comments and line breaks between any two tokens."""
    chatter = random.choice((0, 0.02, 0.2))

    def gap():
        if random.random() < chatter:
            return random.choice((" ", "\n", "\n\n\t")) + random.choice(COMMENTS) + "\n" + gap()
        return random.choice((" ", " ", " ", "\n", "\n\n"))

    writer = Writer(random)
    tokens = writer.some(writer.declaration, 1, 3, "")
    return random.choice(("", "//! Header.\n")) + "".join(gap() + t for t in tokens) + gap()


def damaged(text, random):
    """Mostly by swapping tokens for others of their kind, which often leaves a file that parses."""
    for _ in range(random.choice((1, 1, 2))):
        tokens = [found for found in TOKEN.finditer(text) if not found[0].startswith("//")]
        if not tokens:
            break
        victim = random.choice(tokens)
        start, end = victim.span()
        alike = [t[0] for t in tokens if t[0][0].isalnum() == victim[0][0].isalnum()]
        expression = " ".join(Writer(random).expression(random.randint(0, 2)))
        text = random.choice(
            [text[:start] + random.choice(alike) + text[end:] for _ in range(4)]
            + [text[:start] + expression + text[end:]] * 2
            + [
                text[:start] + text[end:],
                text[:end] + random.choice(("...", "[0]", ", _", " {..}", "\0", "é")) + text[end:],
                text[: random.randrange(len(text))],
            ]
        )
    return text
