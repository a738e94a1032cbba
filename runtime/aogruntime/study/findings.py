"""The papers' claims, put to one study's results. Each rests on a paired difference and its interval."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Literal, TypeVar

from attrs import frozen

from aogruntime.study.results import Curve, Estimate, Measurement, Results, mean

Verdict = Literal["yes", "no", "unclear"]
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


@frozen
class Finding:
    question: str
    case: str
    verdict: Verdict
    evidence: str


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def findings(results: Results) -> list[Finding]:
    sources = _whole_and_parts, _best_pair, _binding, _figures, _conditions, _integration, _mixing
    return [finding for source in sources for finding in source(results)]


def as_text(found: list[Finding]) -> str:
    return "\n".join(
        "\n".join([question, *(f"  {each.verdict:8}{each.case}: {each.evidence}" for each in same)])
        for question, same in grouped(found, lambda finding: finding.question).items()
    )


def verdict_on(difference: Estimate) -> Verdict:
    return "yes" if difference.interval[0] > 0 else "no" if difference.interval[1] < 0 else "unclear"


def _compare(question: str, case: str, first: tuple[str, Estimate], second: tuple[str, Estimate]) -> Finding:
    difference = first[1] - second[1]
    sides = ", ".join(f"{name} {estimate.value:.3f}" for name, estimate in (first, second))
    evidence = "{}; difference {:+.3f} ({:+.3f} to {:+.3f})".format(sides, difference.value, *difference.interval)
    return Finding(question, case, verdict_on(difference), evidence)


def _ranked(measurements: list[Measurement], name: Callable[[Measurement], str]) -> list[tuple[str, Estimate]]:
    """Each name's mean over the sizes that all of them have, the best first."""
    groups = grouped(measurements, name)
    sizes = set.intersection(*({each.setting.size for each in group} for group in groups.values()))
    shared = {key: [each.normalised for each in group if each.setting.size in sizes] for key, group in groups.items()}
    return sorted(((key, mean(group)) for key, group in shared.items() if group), key=lambda pair: -pair[1].value)


def _whole_and_parts(results: Results) -> Iterator[Finding]:
    for kind, same in grouped(results.of("alpha"), lambda each: each.setting.kind).items():
        for node, parts in results.parts.items():
            if family := [each for each in same if each.setting.node in (node, *parts)]:
                ranked = dict(_ranked(family, lambda each: each.setting.node))
                if node in ranked and len(ranked) > 1:
                    whole, question = (node, ranked.pop(node)), "Is the whole's alpha stronger than its parts'?"
                    yield _compare(question, f"{node}, {kind}", whole, next(iter(ranked.items())))


def _best_pair(results: Results) -> Iterator[Finding]:
    pairs = (each for each in results.of("beta") if len(each.setting.given) == 2)
    for (node, condition), same in grouped(pairs, lambda each: (each.setting.node, each.setting.condition)).items():
        if len(ranked := _ranked(same, lambda each: " + ".join(each.setting.given))) > 1:
            yield _compare("Is one pair of parts the most informative?", f"{node}, {condition}", *ranked[:2])


def _binding(results: Results) -> Iterator[Finding]:
    """At the largest size, where the parts are plain to see."""
    for key, same in grouped(results.of("conditions"), lambda m: (m.setting.node, m.setting.condition)).items():
        size = max(each.setting.size for each in same)
        found = {each.setting.process: each.normalised for each in same if each.setting.size == size}
        if {"alpha", "beta"} <= found.keys():
            case = f"{key[0]} at {size} px, {key[1]}"
            yield _compare("Is beta stronger than alpha?", case, ("beta", found["beta"]), ("alpha", found["alpha"]))


def _figures(results: Results) -> Iterator[Finding]:
    for node, same in grouped(results.of("figures"), lambda each: each.setting.node).items():
        ranked = dict(_ranked(same, lambda each: each.setting.kind or "beta"))
        if "beta" in ranked:
            beta, (kind, alpha) = ("beta", ranked.pop("beta")), next(iter(ranked.items()))
            yield _compare("Is beta stronger than alpha?", f"{node}, patches", beta, (f"alpha ({kind})", alpha))
    for (category, test), curves in _by_test(results).items():
        if {"alpha", "beta"} <= (
            fitted := {c.processes: c.average_precision for c in curves if c.weights == "fitted"}
        ).keys():
            case = f"{category}, AP on {test}"
            yield _compare("Is beta stronger than alpha?", case, ("beta", fitted["beta"]), ("alpha", fitted["alpha"]))


def leaders(results: Results, node: str) -> dict[tuple[str, int], tuple[str, Verdict]]:
    """By condition and size: the strongest process, and whether it is clearly so."""
    single = (each for each in results.of("conditions") if each.setting.node == node and each.setting.process != "all")
    found = {}
    for cell, same in grouped(single, lambda each: (each.setting.condition, each.setting.size)).items():
        if len(ranked := _ranked(same, lambda each: each.setting.process)) > 1 and ranked[0][1].value > 0:
            found[cell] = ranked[0][0], verdict_on(ranked[0][1] - ranked[1][1])
    return found


def _conditions(results: Results) -> Iterator[Finding]:
    for node in results.finds:
        if not (cells := leaders(results, node)):
            continue
        clear = grouped((cell for cell in cells if cells[cell][1] == "yes"), lambda cell: cells[cell][0])
        places = (
            f"{process} leads when "
            + ", ".join(
                f"{condition} ({'/'.join(str(size) for _, size in same)} px)"
                for condition, same in grouped(led, lambda cell: cell[0]).items()
            )
            for process, led in clear.items()
        )
        always_one = len({process for process, _ in cells.values()}) == 1 and clear
        verdict: Verdict = "yes" if len(clear) > 1 else "no" if always_one else "unclear"
        evidence = "; ".join(places) or "no process clearly leads anywhere"
        yield Finding("Does the strongest process depend on scale and occlusion?", node, verdict, evidence)


def _by_test(results: Results) -> dict[tuple[str, str], list[Curve]]:
    return grouped(results.curves, lambda curve: (curve.category, curve.test))


def _integration(results: Results) -> Iterator[Finding]:
    for (category, test), curves in _by_test(results).items():
        areas = {(curve.processes, curve.weights): curve.mean_recall for curve in curves}
        every = max((curve.processes for curve in curves), key=len)
        if "+" in every:
            case, fitted = f"{category} on {test}", areas[every, "fitted"]
            single = [(name, area) for (name, _), area in areas.items() if "+" not in name]
            best = max(single, key=lambda pair: pair[1].value)
            yield _compare("Does integration improve the ROC?", case, (every, fitted), best)
            yield _compare(
                "Do fitted weights beat the plain sum?", case, ("fitted", fitted), ("plain", areas[every, "plain"])
            )


def _mixing(results: Results) -> Iterator[Finding]:
    for (node, kind), same in grouped(results.of("mixing"), lambda m: (m.setting.node, m.setting.kind)).items():
        if len(same) > 1:
            least, *_, most = (
                (f"{each.setting.mixed:.0%} mixed", each.normalised)
                for each in sorted(same, key=lambda m: m.setting.mixed)
            )
            yield _compare("Do gamma's examples contaminate alpha?", f"{node}, {kind}", least, most)
