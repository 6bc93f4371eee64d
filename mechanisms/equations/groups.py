"""Splits a linkage into its smallest rigid groups (Assur groups), by counting constraints.

The split only orders the unknowns. Special dimensions can fool the count, but that costs time and nothing else.
"""

from collections.abc import Mapping, Sequence


def rigid_groups(freedoms: Mapping[str, int], constraints: Sequence[tuple[str, ...]]) -> list[list[str]]:
    """Each constraint lists the moving bodies that it acts on. A group depends on earlier groups only."""
    spent: dict[str, list[tuple[str, ...]]] = {body: [] for body in freedoms}

    def assign(constraint: tuple[str, ...], tried: set[str]) -> bool:
        """Let it remove a freedom of one of its bodies, if need be by moving others on."""
        for body in constraint:
            if body in tried:
                continue
            tried.add(body)
            if len(spent[body]) < freedoms[body]:
                spent[body].append(constraint)
                return True
            for index, other in enumerate(spent[body]):
                if assign(other, tried):
                    spent[body][index] = constraint
                    return True
        return False

    for constraint in sorted(constraints, key=len):
        assign(constraint, set())
    needs = {body: _reached(body, spent) for body in freedoms}
    groups: dict[frozenset[str], list[str]] = {}
    for body in sorted(freedoms, key=lambda body: len(needs[body])):
        groups.setdefault(needs[body], []).append(body)
    return list(groups.values())


def _reached(body: str, spent: Mapping[str, list[tuple[str, ...]]]) -> frozenset[str]:
    reached = [body]
    for current in reached:
        reached += {other for constraint in spent[current] for other in constraint} - set(reached)
    return frozenset(reached)
