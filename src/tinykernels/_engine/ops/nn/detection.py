"""TFLite_Detection_PostProcess."""

from __future__ import annotations

import math

from ...graph import FLOAT32, INT32, Shape
from ...lowering import Op, Value, custom
from ...numerics.quantization import f32

_WORK_PER_PAIR = 4  # of a chosen box with a candidate, or with a detection that it displaces


@custom("TFLite_Detection_PostProcess")
def detection_postprocess(op: Op) -> None:
    op.check_counts(3, outputs=4)
    for value in op.inputs():
        if value.dtype != FLOAT32:
            op.fail(
                f"{op.target.title} takes only float32 here, found {value}; "
                "export the model with DEQUANTIZE nodes in front of this one",
                wrong_type=True,
            )
    boxes, scores = _decoded_boxes(op), op.input(1)
    count, classes = boxes.shape[0], op.option("num_classes", low=1)
    if scores.shape not in ((1, count, classes), (1, count, classes + 1)):
        op.fail(f"expected shape [1, {count}, {classes} or {classes + 1}], found {scores}")
    overlap_threshold = _real_option(op, "nms_iou_threshold")
    if not 0 < overlap_threshold <= 1:
        op.fail(f"nms_iou_threshold must be above 0 and at most 1, found {overlap_threshold}")

    max_detections = op.option("max_detections", low=0)
    if op.option("use_regular_nms"):
        kernel, limit = "suppress_by_class", op.option("detections_per_class", 100, low=1)
        searches, chosen = classes, min(limit, count)
    else:
        kernel = "suppress_by_box"
        limit = min(op.option("max_classes_per_detection", low=1), classes)
        searches, chosen = 1, min(max_detections, count)
    slots = max_detections
    if op.target.is_litert:
        slots *= max(op.option("max_classes_per_detection"), 1)
    shapes = (1, slots, 4), (1, slots), (1, slots), (1,)
    found = [_cleared_output(op, index, shape) for index, shape in enumerate(shapes)]
    op.step(
        kernel,
        other_work=_WORK_PER_PAIR
        * searches
        * chosen
        * (count + min(max_detections, classes * chosen)),
        boxes=boxes,
        scores=scores,
        found_boxes=found[0],
        found_classes=found[1],
        found_scores=found[2],
        found_count=found[3],
        box_scores=op.scratch((count,), FLOAT32),
        indices=op.scratch((2 * count + classes,), INT32),
        count=count,
        background=scores.shape[2] - classes,
        classes=classes,
        slots=min(found[0].size // 4, found[1].size, found[2].size),
        max_detections=max_detections,
        limit=limit,
        score_threshold=_real_option(op, "nms_score_threshold"),
        overlap_threshold=overlap_threshold,
        leaves_gaps=not op.target.is_litert,
    )


def _decoded_boxes(op: Op) -> Value:
    encodings, anchors = op.input(0), op.input(2)
    op.check_rank(encodings, 3)
    op.check_rank(anchors, 2)
    batches, count, encoding_length = encodings.shape
    if batches != 1 or encoding_length < 4:
        op.fail(f"expected shape [1, boxes, 4 or more], found {encodings}")
    if anchors.size < 4 * count:
        op.fail(f"expected shape [{count}, 4], found {anchors}")
    boxes = op.temporary((count, 4), FLOAT32)
    op.step(
        "decode_boxes",
        encodings=encodings,
        anchors=anchors,
        boxes=boxes,
        count=count,
        encoding_length=encoding_length,
        y_scale=_real_option(op, "y_scale"),
        x_scale=_real_option(op, "x_scale"),
        h_scale=_real_option(op, "h_scale"),
        w_scale=_real_option(op, "w_scale"),
        allows_empty=op.target.is_litert,
    )
    return boxes


def _real_option(op: Op, name: str) -> float:
    value = op.node.options.get(name, 0.0)
    if not isinstance(value, int | float):
        op.fail(f"{name} must be a number, found {value!r}", wrong_type=True)
    return f32(value)


def _cleared_output(op: Op, index: int, least_shape: Shape) -> Value:
    """Returns a cleared output, which in TFLM is as large as the model declares it.

    What is left unwritten is zero.
    """
    declared = op.declared(index)
    shape = least_shape if op.target.is_litert else declared.shape
    if math.prod(shape) < math.prod(least_shape):
        op.fail(
            f"output {index} needs shape {list(least_shape)}, found {declared}; "
            "TFLM needs the model to declare the shapes of these outputs"
        )
    output = op.output(index, shape, FLOAT32)
    op.copy(None, output)
    return output
