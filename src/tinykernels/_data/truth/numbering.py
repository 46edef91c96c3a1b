"""Which of a model's classes each name in the truth stands for."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence

from ..folders import some_of
from ..notes import tell
from ..spelling import given
from ..text import folded

_MOST_SPELLED = 64  # classes in a message


class TwoOrders(ValueError):
    """The folders fit the output in two ways."""


def number_classes(
    uses: Counter[str], labels: Sequence[str] | None, count: int, noun: str
) -> tuple[dict[str, int], list[str]]:
    """Returns each name's class, and each class's name in its most frequent spelling."""
    names = sorted(uses, key=lambda name: (uses[name], name))
    if labels is not None:
        return _by_labels(names, labels, noun), list(labels)
    numbers = {name: number for name in names if (number := _as_number(name)) is not None}
    if len(numbers) == len(names) and noun == "folder":
        _check_one_order(numbers, count)
    if len(numbers) == len(names) and max(numbers.values()) < count:
        tell(f"each {noun} is taken for the number of an output, from 0")
        return numbers, [str(number) for number in range(count)]
    if numbers and noun == "class":
        odd = some_of(sorted(name for name in names if numbers.get(name, count) >= count))
        raise ValueError(
            f"expected classes from 0 to {count - 1}, found {odd}; "
            f"pass {given('labels')} to say which is which"
        )
    spellings = {name: name if len(names) == count else folded(name) for name in names}
    ordered = list({key: name for name, key in spellings.items()}.values())
    ordered.sort(key=numbers.__getitem__ if len(numbers) == len(names) else str)
    if len(ordered) != count:
        raise ValueError(
            f"the model has {count} classes, but found {len(ordered)} ({some_of(ordered)}); "
            f"pass {given('labels')} to say which is which"
        )
    tell(f"the classes are taken in the order of their names: {some_of(ordered)}")
    places = {spellings[name]: number for number, name in enumerate(ordered)}
    return {name: places[key] for name, key in spellings.items()}, ordered


def _check_one_order(numbers: dict[str, int], count: int) -> None:
    """Keras and torchvision sort folders as text, so that 10 comes before 2."""
    if len(numbers) == count:
        as_numbers = sorted(numbers, key=numbers.__getitem__)
    elif max(numbers.values()) < count:  # the other classes had folders in training
        digits, spelled = min(map(len, numbers)), {number: name for name, number in numbers.items()}
        as_numbers = [spelled.get(number) or str(number).zfill(digits) for number in range(count)]
    else:
        return
    as_text = sorted(as_numbers)
    if any(
        ours != theirs and ours in numbers for ours, theirs in zip(as_numbers, as_text, strict=True)
    ):
        keras, plain = (
            ",".join(order) if count <= _MOST_SPELLED else f"{','.join(order[:4])},..."
            for order in (as_text, as_numbers)
        )
        raise TwoOrders(
            "its folders sort in one order as numbers, and in another as Keras and torchvision "
            f"sort them; pass {given('labels', keras)} if one of those read them in training, "
            f"or else {given('labels', plain)}"
        )


def check_case_order(names: list[str]) -> None:
    """A capital letter sorts before all small ones, but may be no more than a slip."""
    if names == sorted(names) != (alphabetical := sorted(names, key=folded)):
        first, second = (given("labels", ",".join(each)) for each in (names, alphabetical))
        raise ValueError(
            f"the order of its classes depends on their letter case; pass {first} or {second}"
        )


def _by_labels(names: Collection[str], labels: Sequence[str], noun: str) -> dict[str, int]:
    # A name may be a number, or differ from its label as _silence_ does from Silence.
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for number, label in enumerate(labels):
        exact.setdefault(label, []).append(number)
        loose.setdefault(_bare(label), []).append(number)
    found = {name: exact.get(name) or loose.get(_bare(name), []) for name in sorted(names)}
    for name, fitting in found.items():
        if not fitting and (index := _as_number(name)) is not None and index < len(labels):
            found[name] = [index]
        elif len(fitting) != 1:
            problem = "fits several" if fitting else "is none"
            raise ValueError(f"the {noun} {name!r} {problem} of the labels {some_of(list(labels))}")
    return {name: fitting[0] for name, fitting in found.items()}


def are_alike(name: str, other: str) -> bool:
    """Tells whether two spellings mean the same class."""
    number = _as_number(name)
    return _bare(name) == _bare(other) if number is None else number == _as_number(other)


def _bare(name: str) -> str:
    return re.sub(r"(?<=\w)-(?!\d)|[\s_]", "", folded(name)) or name


def _as_number(name: str) -> int | None:
    found = re.fullmatch(r"([0-9]{1,9})([.,]0+)?", name)
    return int(found[1]) if found else None
