"""Networks, and what can be said of them without knowing an op."""

from .network import *  # noqa: F403
