"""The activations that the public kernels take by name."""

from __future__ import annotations

from typing import Literal, get_args

# In the order of `_ops._quantization.Activation`, which is slow to import.
ActivationName = Literal["relu", "relu_n1_to_1", "relu6", "tanh", "sign_bit", "sigmoid"]
_NAMES = (None, *get_args(ActivationName))


def activation_code(name: object) -> int:
    """Returns the number that a node's `fused_activation_function` gives this activation."""
    is_name = name is None or isinstance(name, str)
    if is_name and name in _NAMES:
        return _NAMES.index(name)
    error = ValueError if is_name else TypeError
    raise error(f"activation must be one of {', '.join(map(repr, _NAMES))}; found {name!r}")
