"""The op resolver that firmware needs for a model."""

from .op_facts import facts_for


def resolver_method(op: str, is_custom: bool) -> str | None:
    method = facts_for(op, is_custom).method
    return f"Add{method}" if method else None


def resolver_lines(ops: list[tuple[str, bool]]) -> list[str]:
    lines = [f"tflite::MicroMutableOpResolver<{len(ops)}> resolver;"]
    for op, is_custom in ops:
        if method := resolver_method(op, is_custom):
            lines.append(f"resolver.{method}();")
        else:
            is_own = is_custom and not op.startswith(("Flex", "edgetpu"))
            advice = "register your own with AddCustom" if is_own else "convert without it"
            lines.append(f"// TFLM has no kernel for {op!a}: {advice}.")
    return lines
