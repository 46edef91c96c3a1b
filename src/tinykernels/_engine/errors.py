"""The exceptions of the public API."""


class ModelError(ValueError):
    """A model is damaged, contradicts itself, or asks for something that TFLM refuses."""

    __module__ = "tinykernels"  # the name that pickles hold


class UnsupportedOpError(ModelError):
    """A model uses ops that tinykernels lacks. The message lists all of them."""

    __module__ = "tinykernels"  # the name that pickles hold


class Refusal(Exception):
    """Why a graph cannot be compiled. The public layer words it for a model or for a kernel."""

    def __init__(self, reason: str, *, wrong_type: bool = False) -> None:
        super().__init__(reason)
        self.reason = reason
        self.wrong_type = wrong_type
        self.where = ""  # the node, once known
        self.advice = ""  # how to convert the model so that it runs

    def for_model(self) -> ModelError:
        reason = f"{self.reason}. {self.advice}" if self.advice else self.reason
        return ModelError(f"{self.where}: {reason}" if self.where else reason)

    def for_kernel(self) -> TypeError | ValueError:
        return (TypeError if self.wrong_type else ValueError)(self.reason)


class PastLimit(Refusal):
    """The graph asks for more than tinykernels allows. That says nothing about TFLM."""


class InternalError(Refusal):
    """An op function raised an exception that it did not foresee. That says nothing about TFLM."""

    def __init__(self, cause: Exception) -> None:
        super().__init__(
            f"internal error in tinykernels ({type(cause).__name__}: {cause}). "
            "Unless the node is malformed, please report this"
        )


class OtherScheme(Refusal):
    """A node is quantized by a scheme that its kernel would ignore."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason}, which is not supported")
        self.advice = "Quantize with one scale for each tensor, or for each channel of the weights"
