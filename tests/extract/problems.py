"""Small extraction problems, written out or drawn at random."""

import itertools
import math

from saturate.errors import SaturateError
from saturate.extract.choices import evaluate
from saturate.extract.problem import ExtractionProblem


def problem_of(classes, roots, with_initial=True):
    """`classes` maps a name to its nodes, each (label, cost, *children). The first is the input."""
    number = {name: index for index, name in enumerate(classes)}
    nodes = [(number[name], *node) for name, members in classes.items() for node in members]
    node_class = [node[0] for node in nodes]
    firsts = [0, *itertools.accumulate(map(len, classes.values()))][:-1]
    return ExtractionProblem(
        class_count=len(classes),
        node_class=node_class,
        node_children=[tuple(number[child] for child in node[3:]) for node in nodes],
        node_cost=[float(node[2]) for node in nodes],
        node_label=[node[1] for node in nodes],
        roots=[number[root] for root in roots],
        initial=firsts if with_initial else None,
    )


def random_problem(random, size):
    """Cycles, self-loops, repeated children, free nodes and illegal ones."""

    def node(candidates):
        count = random.choice([0, 1, 1, 2, 2, 3]) if candidates else 0
        cost = random.choice([0, 1, 1, 1, 2, 3, 5, 0.25, 8, math.inf])
        return ("op", cost, *random.choices(candidates, k=count)) if count else ("leaf", cost + 2)

    classes = {
        index: [node(range(index)), *(node(range(size)) for _ in range(random.randrange(3)))]
        for index in range(size)
    }
    roots = [size - 1, *random.sample(range(size), random.randrange(min(size, 3)))]
    return problem_of(classes, roots, with_initial=random.random() < 0.7)


def brute_force(problem):
    members = [[] for _ in range(problem.class_count)]
    for node, eclass in enumerate(problem.node_class):
        members[eclass].append(node)
    best = math.inf
    for choice in itertools.product(*members):
        try:
            best = min(best, evaluate(problem, choice).cost)
        except SaturateError:  # a cycle
            continue
    return best
