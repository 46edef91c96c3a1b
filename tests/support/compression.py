"""Encoders for TFLM's compressed tensors."""

import heapq

import flatbuffers
import numpy as np

from tinykernels._engine.tflite.writer import _Writer

from .builders import constant, node, u8

LUT, HUFFMAN, PRUNED = range(3)


def packed(indices, bits):
    """Top bit first, padded to the whole words that TFLM reads."""
    digits = np.unpackbits(np.asarray(indices, u8).reshape(-1, 1), axis=1)[:, 8 - bits :]
    return np.packbits(np.append(digits, np.zeros(-digits.size % 32, u8)))


def operands(kind, stream, table, parameters=0, stride=0, versions=(1, 1)):
    header = u8([kind, versions[0], 0, 0, versions[1], parameters, stride] + [0] * 9)
    return [constant(stream), constant(np.append(header, table.ravel().view(u8)))]


def decode(inputs, outputs):
    return node("TFLM_DECODE", inputs, outputs)


def huffman_operands(values, entry_bytes, lookup_bits):
    """`lookup_bits()` draws the width of each table."""
    codes = _huffman_codes(values.ravel().tolist())
    value_bits, table = 8 * entry_bytes - 5, []

    def add_table(prefix, bits):
        start = len(table)
        table.extend([0] * (1 << bits))
        for index in range(1 << bits):
            path = prefix + format(index, f"0{bits}b")
            symbol = next((s for s, code in codes.items() if path.startswith(code)), None)
            if symbol is None:
                next_bits = lookup_bits()
                high, low = next_bits - 1, add_table(path, next_bits) - start - index
            else:
                high, low = (
                    16 + len(codes[symbol]) - len(prefix),
                    symbol % (1 << 8 * values.itemsize),
                )
            table[start + index] = high << value_bits | low
        return start

    first_bits = lookup_bits()
    add_table("", first_bits)
    stream = packed([int(bit) for value in values.flat for bit in codes[value]] + [0] * 16, 1)
    parameters = (first_bits - 1) << 4 | (entry_bytes == 4)
    return operands(HUFFMAN, stream, np.array(table, f"<u{entry_bytes}"), parameters)


def _huffman_codes(symbols):
    trees = sorted((symbols.count(symbol), [(symbol, "")]) for symbol in set(symbols))
    while len(trees) > 1:
        pair = heapq.heappop(trees), heapq.heappop(trees)
        leaves = [(s, f"{bit}{code}") for bit, tree in enumerate(pair) for s, code in tree[1]]
        heapq.heappush(trees, (pair[0][0] + pair[1][0], leaves))
    return dict(trees[0][1])


def with_compression_metadata(model, tensor, stream, table, bits, *, index=None, version=1):
    """A file in the older form, whose constant `tensor` holds `stream`."""

    class Writer(_Writer):
        def _buffer_index(self, data):
            return super()._buffer_index(
                stream.tobytes() if data == tensor.data.tobytes() else data
            )

    writer, builder = Writer(), flatbuffers.Builder(0)

    def in_vector(offset):
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()

    builder.StartObject(3)
    builder.PrependInt32Slot(0, index or model.graphs[0].tensors.index(tensor), 0)
    builder.PrependUint32Slot(1, writer._buffer_index(table.tobytes()), 0)
    builder.PrependUint8Slot(2, bits, 0)
    luts = in_vector(builder.EndObject())
    builder.StartObject(1)
    builder.PrependUOffsetTRelativeSlot(0, luts, 0)
    subgraphs = in_vector(builder.EndObject())
    builder.StartObject(2)
    builder.PrependUint32Slot(0, version, 1)
    builder.PrependUOffsetTRelativeSlot(1, subgraphs, 0)
    builder.Finish(builder.EndObject())
    model.metadata["COMPRESSION_METADATA"] = bytes(builder.Output())
    return writer.model(model)
