"""The ops, types and shape rules that LiteRT has and TFLM lacks.

Most reuse TFLM's op functions on other operands, through `_compose`. A uint8 node runs as its int8
twin, between two tables that flip the top bit; the compiler joins the tables between nodes.
"""
