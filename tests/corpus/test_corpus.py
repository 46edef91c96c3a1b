"""Public models: every tensor equals TFLM's, on real inputs and on random ones."""

import numpy as np
import pytest

import tinykernels as tk
from support import Rng, assert_parity, assert_same, constant, oracle, share_everything
from support.corpus import model_paths, read_grey_bmp
from tinykernels._engine.tflite import read

KEYWORDS = "down go left no off on right stop up yes silence unkown".split()  # noqa: SIM905

# Patterns under data/, and whether the bytes are offset by 128 from what the model takes.
REAL_INPUTS = {
    "kws_ref_model": ("cfu-playground/kws_[dy]*.dat", False),
    "ad01_int8": ("cfu-playground/anomd_quant_*.dat", False),
    "ad01_fp32": ("mlperf-tiny/normal_id_*.bin", False),
    "pretrainedResnet_quant": ("cfu-playground/imgc_quant_*.dat", True),
    "vww_96_int8": ("cfu-playground/vww_quant_*.dat", True),
    "model_mobilenetv2_160_035": ("cfu-playground/mnv2_*.dat", True),
    "shared_20220623_1032_tiled": ("cfu-playground/hps_model_hps*.dat", True),
    "magic_wand": ("mlonmcu/magic_wand_input_*.bin", False),
}


def real_steps(corpus, name, port):
    pattern, is_offset = REAL_INPUTS.get(name, ("none", False))
    size = int(np.prod(port.shape))
    for path in sorted((corpus / "data").glob(pattern)):
        raw = np.fromfile(path, np.uint8) ^ np.uint8(128 * is_offset)
        yield (raw.view(port.dtype)[:size].reshape(port.shape),)


def random_input(rng, name, port, step):
    if name == "text_class":  # word numbers
        return rng.array(port.shape, np.int32, 0, 1000 >> step).astype(port.dtype)
    return rng.array(port.shape, port.dtype, vary_loudness=step > 0)


@pytest.mark.parametrize("path", model_paths())
def test_every_tensor_equals_tflm(corpus, path):
    content = (corpus / "models" / path).read_bytes()
    model, name, rng = tk.Model(content), path.split("/")[1].removesuffix(".tflite"), Rng(path)
    macs = sum(node.macs for node in model.profile(repeats=1))
    count = 2 if macs > 20e6 else 4 if macs > 2e5 else 40
    steps = list(real_steps(corpus, name, model.inputs[0]))
    assert steps or name not in REAL_INPUTS
    steps += [
        tuple(random_input(rng, name, port, step % 8) for port in model.inputs)
        for step in range(count)
    ]
    outputs = assert_parity(content, steps)  # which tries two and three threads
    for threads in 4, 7, 16:
        share_everything(model, threads).reset()
        found = model(*steps[0])
        assert_same(list(found) if isinstance(found, tuple) else [found], outputs[0])


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("dtln/model_quant_2", "hybrid"),
        ("mlonmcu/detection_postprocess", "uint8"),
        ("mlperf-tiny/kws_ref_model_float32", "hybrid"),
        ("tflm/person_detect_vela", "before Vela"),
        ("wakeword-detection/crnn_encode", "fixed batch size"),
    ],
)
def test_what_tflm_refuses(corpus, path, message):
    assert f"{path}.tflite" in model_paths(runs_on_tflm=False)
    with pytest.raises(tk.ModelError, match=message):
        tk.Model(corpus / "models" / f"{path}.tflite")


def test_a_shape_computed_from_constants_runs_although_tflm_refuses_it(corpus):
    """TFLM does run the model once FILL's shape is written out as the constant that it is."""
    path = corpus / "models/arm-ml-examples/basic_lstm_quantized_small.tflite"
    network = read(path.read_bytes())
    main = network.graphs[0]
    for node in (node for node in main.nodes if node.op == "FILL"):
        node.inputs[0] = constant(node.outputs[0].shape)
        main.tensors.append(node.inputs[0])
    model = tk.Model(path)
    clip = Rng().array((6, *model.inputs[0].shape), model.inputs[0].dtype, -40, 40)
    expected = np.stack([y for (y,) in oracle.run(network, clip).outputs])
    assert len(np.unique(expected, axis=0)) > 3
    assert_same(model.run(clip), expected)


def test_keyword_recordings_get_their_labels(corpus):
    model = tk.Model(corpus / "models/mlperf-tiny/kws_ref_model.tflite")
    clips = [
        np.fromfile(corpus / f"data/cfu-playground/kws_{word}_{label}.dat", np.int8)
        for label, word in enumerate(KEYWORDS)
    ]
    scores = model.run(np.reshape(clips, (12, *model.inputs[0].shape)))
    assert scores.argmax(axis=-1).ravel().tolist() == list(range(12))


def test_person_detect_tells_a_person_from_none(corpus):
    content = (corpus / "models/tflm/person_detect.tflite").read_bytes()
    images = [
        read_grey_bmp(corpus / f"data/tflm/{name}.bmp").view(np.int8).reshape(1, 96, 96, 1)
        for name in ("no_person", "person")
    ]
    outputs = assert_parity(content, images)
    assert [int(scores.argmax()) for (scores,) in outputs] == [0, 1]
