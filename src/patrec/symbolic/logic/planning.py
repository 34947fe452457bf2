"""Backward from the goals to the data: the steps that settle them, in an order that can be run.

As in MYCIN, a goal that is being pursued cannot serve in its own proof. So in a circle of rules, a
conclusion is settled once for each set of goals that wait for it. No row plays a part in this.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from patrec.data.source import listed
from patrec.symbolic.logic.knowledge import Knowledge
from patrec.symbolic.logic.rules import Fact, leaves
from patrec.symbolic.logic.writing import fact_text

MOST_REPEATS = 200_000  # of tests, on the different ways through circles
# In place of a step, for a goal that waits. It is unproven; or, in a circle that has a "not", open.
UNPROVEN, OPEN = -1, -2


class Step(NamedTuple):
    fact: Fact
    premises: dict[Fact, int]  # the earlier step that settles each


@dataclass(frozen=True)
class Plan:
    steps: list[Step]
    goals: list[int]  # the step of each
    inputs: list[str]  # those that it reads


@lru_cache(maxsize=32)
def planned(knowledge: Knowledge, goals: tuple[Fact, ...]) -> Plan:
    facts = list(knowledge.rules)
    number = {fact: at for at, fact in enumerate(facts)}
    links = [[(number[each], against) for each, against in knowledge.premises(f)] for f in facts]
    circle, with_not = _circles(links)
    needs = [sorted({premise for premise, _ in each}) for each in links]
    tests = [[t for rule in knowledge.rules[f] for t, _ in leaves(rule.condition)] for f in facts]

    steps: list[Step] = []
    settled: dict[tuple[int, int], int] = {}  # by the goal, and a bit for each goal that waits
    agenda, repeats = [(number[goal], 0) for goal in goals], 0
    while agenda:
        if agenda[-1] in settled:
            agenda.pop()
            continue
        goal, waiting = agenda[-1]
        waiting |= 1 << goal
        asked = {
            each: (each, waiting if circle[each] == circle[goal] else 0)
            for each in needs[goal]
            if not waiting >> each & 1
        }
        if unsettled := [each for each in asked.values() if each not in settled]:
            agenda += unsettled
            continue
        repeats += (1 + len(tests[goal]) + len(needs[goal]) // 2) * (agenda[-1][1] != 0)
        if repeats > MOST_REPEATS:
            raise _tangled(knowledge, [f for f in facts if circle[number[f]] == circle[goal]])
        blocked = OPEN if circle[goal] in with_not else UNPROVEN
        premises = {facts[n]: settled[asked[n]] if n in asked else blocked for n in needs[goal]}
        settled[agenda.pop()] = len(steps)
        steps.append(Step(facts[goal], premises))
    names = {test.name for goal in {goal for goal, _ in settled} for test in tests[goal]}
    inputs = [name for name in knowledge.inputs if name in names]
    return Plan(steps, [settled[number[goal], 0] for goal in goals], inputs)


def _circles(links: Sequence[Sequence[tuple[int, bool]]]) -> tuple[list[int], set[int]]:
    """A number that conclusions share if each rests on the other; and the circles with a "not"."""
    edges = [(at, *link) for at, each in enumerate(links) for link in each]
    if not edges:
        return list(range(len(links))), set()
    ends = np.array(edges, np.int32).T
    graph = coo_array((np.ones(len(edges)), (ends[0], ends[1])), shape=(len(links),) * 2)
    circle = connected_components(graph.tocsr(), connection="strong")[1].tolist()
    return circle, {circle[a] for a, b, against in edges if against and circle[a] == circle[b]}


def _tangled(knowledge: Knowledge, circle: list[Fact]) -> Exception:
    place = next(rule.place for rule in knowledge.rule_set.rules if rule.conclusion in circle)
    return knowledge.error(
        place,
        f"{listed(map(fact_text, circle))} rest on each other in too many ways: following them all "
        f"takes more than {MOST_REPEATS:,} tests, which is the limit. Remove some of the rules "
        "that lead back.",
    )
