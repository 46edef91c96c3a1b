"""Says what keeps a model from being adapted, and how near the attempt came."""

from __future__ import annotations

from ..._board.adapt import Attempt, attempt
from ..._data.spelling import given
from ..._engine.errors import ModelError
from ..wording import counted

_MOST_LISTED = 5


class CannotAdapt(ModelError):
    """No rewrite makes the model run on the board, or fit there."""


def describe_errors(failed: Attempt, was_approximate: bool) -> str:
    nearest = (
        failed if was_approximate else attempt(failed.original, failed.boards, approximate=True)
    )
    errors, option = nearest.errors or failed.errors, given("approximate", True)
    even = f", even with {option}" if 0 < len(nearest.errors) < len(failed.errors) else ""
    lines = [f"{counted(len(errors), 'error')} would remain{even}"]
    lines += [f"  {each.op or 'the model'}: {each.message}" for each in errors[:_MOST_LISTED]]
    advice = errors[0].remedy if nearest.errors else f"{option} cures that, but changes values"
    return "\n".join([*lines, *filter(None, [advice])])
