"""The check that every way of running a model gives TFLM's bytes."""

import contextlib

import numpy as np

import tinykernels
from tinykernels._engine.runtime.sharing import sharing_of
from tinykernels._engine.tflite import read

from . import answers, oracle
from .builders import to_bytes
from .compare import assert_same, canonical_bytes
from .registry import Case
from .rng import Rng

_GUARD = 0xA5


@contextlib.contextmanager
def noting(context):
    """Adds `context` to any failure."""
    try:
        yield
    except Exception as error:
        error.add_note(context)
        raise


def ask_oracle(case, tensors=False):
    """TFLM's answer or LiteRT's, with zeros for what it left unwritten."""
    answer = oracle.run(
        case.model,
        case.inputs,
        tensors=tensors,
        legacy=case.legacy_multipliers,
        target=case.target,
        resolver=case.resolver,
    )
    if case.mask:
        for outputs, status in zip(answer.outputs, answer.statuses, strict=True):
            case.mask(outputs, status)
    else:
        assert not any(answer.statuses), f"TFLM returned {answer.statuses}: the case needs a mask"
    return _within_bound(case, answer) if case.bound else answer


def _within_bound(case, answer):
    """Our scalar code's outputs stand in, once they have proved close to the oracle's."""
    model = _load(case, isa="scalar")
    ours = [_listed(model(*inputs)) for inputs in case.inputs]
    for actual, expected in zip(ours, answer.outputs, strict=True):
        for a, b in zip(actual, expected, strict=True):
            assert (a.shape, a.dtype) == (b.shape, b.dtype)
            np.testing.assert_allclose(a, b, rtol=case.bound, atol=case.bound)
    return answer._replace(outputs=ours, tensors=[])


def assert_outputs_vary(cases, outputs):
    """Saturated or all-zero outputs would match a wrong kernel too."""

    def varies(steps):
        if len(steps) == 1:
            return any(len(np.unique(array)) > 1 for array in steps[0])
        return len({tuple(map(canonical_bytes, step)) for step in steps}) > 1

    assert any(case.constant_output for case in cases) or any(map(varies, outputs)), (
        "the outputs never vary: choose better scales or inputs, or say constant_output=True"
    )


def _load(case, keep_tensors=False, **settings):
    from tinykernels._engine.settings import override

    with override(**settings):
        return tinykernels.Model(
            case.model,
            keep_tensors=keep_tensors,
            legacy_multipliers=case.legacy_multipliers,
            target=case.target,
        )


def share_everything(model, threads):
    """Makes even the smallest work worth that many threads, however few CPUs there are."""
    sharing = sharing_of(model._program.plan, slowness=1e9)
    model._instance.share(sharing._replace(most_threads=threads), threads)
    return model


def _listed(result):
    return list(result) if isinstance(result, tuple) else [result]


def _stacked(steps):
    return [np.stack(arrays) for arrays in zip(*steps, strict=True)]


class _Check:
    """One case. Without a live oracle, our scalar code stands in, and the record judges it."""

    def __init__(self, case):
        self.case = case
        graphs = read(case.model).graphs
        self._graph = graphs[0]
        self._has_several_nodes = sum(len(graph.nodes) for graph in graphs) > 1
        self._middle = len(case.inputs) // 2
        self._saved_state = None  # from the first ISA, and restored on every other
        for array in (array for step in case.inputs for array in step):
            array.flags.writeable = False
        # Behind an unwritten tensor, TFLM's other tensors hold leftovers too.
        wants_tensors = self._has_several_nodes and not case.mask
        if oracle.is_live():
            self.outputs, _, self._tensors = ask_oracle(case, wants_tensors)
        else:
            self._ask_scalar_code(oracle.defined_tensors(self._graph) if wants_tensors else [])

    def _ask_scalar_code(self, indices):
        model = _load(self.case, keep_tensors=True, isa="scalar", rewrites=False)
        computed = [index for index in indices if not self._graph.tensors[index].is_variable]
        self.outputs, self._tensors = [], []
        for inputs in self.case.inputs:
            self.outputs.append(_listed(model(*inputs)))
            self._tensors.append({index: np.array(model.tensor(index)) for index in computed})

    def everything(self, isas=None):
        for isa in isas or tinykernels.available_isas():
            with noting(f"on {isa}, with keep_tensors"):
                self._tensors_and_guards(_load(self.case, keep_tensors=True, isa=isa))
            variations = [{}, {"rewrites": False}] if self._has_several_nodes else [{}]
            if isa == tinykernels.isa():  # loading is most of the cost, and blocks know no ISA
                variations.append({"block_rows": 2})
            for settings in variations:
                with noting(f"on {isa}, with settings {settings}"):
                    self._calls_and_runs(model := _load(self.case, isa=isa, **settings))
                if settings != {"rewrites": False}:
                    with noting(f"on {isa}, with settings {settings} and threads"):
                        self._on_threads(model, 2 if settings else 3)

    def _calls(self, model, start, stop, what):
        for step in range(start, stop):
            actual = _listed(model(*self.case.inputs[step]))
            assert_same(actual, self.outputs[step], f"{what} at step {step}, output")

    def _run(self, model, start, stop, what):
        if not self._graph.inputs:  # nothing would tell `run` how many rows there are
            self._calls(model, start, stop, what)
        elif start < stop:
            actual = _listed(model.run(*_stacked(self.case.inputs[start:stop])))
            assert_same(actual, _stacked(self.outputs[start:stop]), f"{what}, output")

    def _calls_and_runs(self, model):
        middle, end = self._middle, len(self.outputs)
        self._calls(model, 0, middle, "the call")
        if self._saved_state is None:
            self._saved_state = model.get_state()
        self._calls(model, middle, end, "the call")
        model.reset()
        self._run(model, 0, end, "run() after reset()")
        model.set_state(self._saved_state)
        self._run(model, middle, end, "run() after set_state()")
        model.reset()
        self._run(model, 0, middle, "run() after reset()")
        self._calls(model, middle, end, "the call after run()")

    def _on_threads(self, model, threads):
        """Calls share their steps. Runs do too, or else share their rows."""
        share_everything(model, threads)
        model.reset()
        self._calls(model, 0, min(2, len(self.outputs)), "the call")
        model.reset()
        self._run(model, 0, len(self.outputs), "run()")

    def _tensors_and_guards(self, model):
        arena = model._instance.arena
        arena[...] = _GUARD
        for step, inputs in enumerate(self.case.inputs):
            outputs = _listed(model(*inputs))
            for index, expected in self._tensors[step].items() if self._tensors else ():
                if not (tensor := self._graph.tensors[index]).is_variable:
                    what = f"at step {step}, tensor {index} ({tensor})"
                    assert_same(model.tensor(index), expected, what)
            assert_same(outputs, self.outputs[step], f"the call at step {step}, output")
        touched = arena != _GUARD
        for offset, nbytes in model._program.plan.arena_extents:
            touched[offset : offset + nbytes] = False
        assert not touched.any(), f"a kernel wrote to guard bytes {np.flatnonzero(touched)[:16]}"


def _describe(case):
    return "\n".join(
        f"  {node.op}({', '.join(map(str, node.inputs))}) -> "
        f"{', '.join(map(str, node.outputs))} {node.options or ''}"
        for node in read(case.model).graphs[0].nodes[:12]
    )


def _check(case, isas=None):
    try:
        check = _Check(case)
        check.everything(isas)
    except Exception as error:
        error.add_note(_describe(case))
        raise
    return check.outputs


def assert_parity(model, inputs=None, **fields):
    """The whole check on one `Case(model, inputs, **fields)`. Returns the outputs of each step.

    Nothing is recorded, so without a live oracle this only compares our own paths.
    """
    return _check(Case(model, inputs, **fields).completed(Rng()))


def assert_group_parity(group, first_seed_only=False, isas=None):
    cases, outputs = [], []
    for seed in range(1 if first_seed_only else group.seeds):
        with noting(f"in {group.id}, seed {seed}"):
            cases.append(group.case(seed))
            outputs.append(_check(cases[-1], isas))
    if not first_seed_only:
        assert_outputs_vary(cases, outputs)

    advice = f"run `python tools/record_answers.py {group.family}`"
    found, recorded = answers.Record.of(cases, outputs), answers.load(group.family).get(group.name)
    assert recorded, f"{group.id} has no recorded answer: {advice}"
    if recorded.libm and not answers.has_recorded_libm():
        return
    assert found.first_seed == recorded.first_seed if first_seed_only else found == recorded, (
        f"we match TFLM, but the record does not. If the case has changed, {advice}"
        if oracle.is_live()
        else "our outputs differ from TFLM's recorded ones"
    )


def assert_both_refuse(model, match=None, *, inputs=None, tflm_crashes=False):
    """We raise ModelError on loading. TFLM raises on loading or invoking, or else crashes."""
    import pytest

    data = to_bytes(model)
    if oracle.is_live():
        steps = Case(data, inputs, steps=1).completed(Rng()).inputs
        with pytest.raises(oracle.Crashed if tflm_crashes else oracle.Refused):
            oracle.run(data, steps)
    with pytest.raises(tinykernels.ModelError, match=match):
        tinykernels.Model(data)
