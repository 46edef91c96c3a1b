"""The process in which an oracle runs, since it crashes on many mistakes. `oracle.py` starts it."""

import os
import pickle
import signal
import sys


def tflm(model, steps, output_count, tensor_indices, arena_bytes):
    from tflite_micro import runtime

    def load(config):
        return runtime.Interpreter.from_bytes(model, None, arena_bytes, config)

    def invoke(interpreter, inputs):
        for index, values in enumerate(inputs):
            interpreter.set_input(values, index)
        return int(interpreter.invoke())

    outputs, statuses, tensors = [], [], []
    interpreter = load(runtime.InterpreterConfig.kAllocationRecording)
    for inputs in steps:
        statuses.append(invoke(interpreter, inputs))
        outputs.append([interpreter.get_output(k) for k in range(output_count)])
    if tensor_indices is not None:
        # A second pass, so that the outputs always come from TFLM as people run it.
        # A memory plan stored in the file would make tensors overlap, so it is renamed away.
        model = model.replace(b"OfflineMemoryAllocation", b"IgnoredMemoryAllocation")
        interpreter = load(runtime.InterpreterConfig.kPreserveAllTensors)
        for inputs in steps:
            invoke(interpreter, inputs)
            tensors.append({k: interpreter.GetTensor(k, 0)["tensor_data"] for k in tensor_indices})
    return outputs, statuses, tensors


def litert(model, steps, output_count, tensor_indices, resolver):
    """Its inputs are resized to those of the first step."""
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    interpreter = Interpreter(
        model_content=model,
        experimental_op_resolver_type=OpResolverType[resolver],
        experimental_preserve_all_tensors=tensor_indices is not None,
    )
    sources = [port["index"] for port in interpreter.get_input_details()]
    for index, values in zip(sources, steps[0] if steps else (), strict=False):
        interpreter.resize_tensor_input(index, values.shape)
    interpreter.allocate_tensors()
    outputs, tensors = [], []
    for inputs in steps:
        for index, values in zip(sources, inputs, strict=True):
            interpreter.set_tensor(index, values)
        interpreter.invoke()
        ports = interpreter.get_output_details()
        outputs.append([interpreter.get_tensor(port["index"])[...] for port in ports])
        if tensor_indices is not None:
            tensors.append({k: interpreter.get_tensor(k) for k in tensor_indices})
    return outputs, [0] * len(steps), tensors


def serve(answer):
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever TFLM prints must not mix with the replies
    while sys.stdin.buffer.peek(1):
        timeout, request = pickle.load(sys.stdin.buffer)
        signal.alarm(timeout)
        try:
            reply = answer(*request)
        except Exception as error:
            reply = repr(error)
        signal.alarm(0)
        pickle.dump(reply, replies, protocol=4)
        replies.flush()


if __name__ == "__main__":
    serve({"tflm": tflm, "litert": litert}[sys.argv[1]])
