"""One LSTM layer forwards and backwards through time, compiled by Numba.

Arrays run over steps, then rows, then units, in single precision. The gates have Keras's order:
input, forget, candidate, output. ``joined[t]`` holds what step t sees: the layer's own last output,
its input, and a 1 for the biases. One product with the stacked weights then gives all four gates.
"""

import numpy as np
from numpy import float32, uint64

from replications.learners.compiling import compiled, inlined

_ROUNDING = float32(2.0**-24)


@inlined
def _tanh(x: float32) -> float32:
    """Within 4e-7: Lambert's continued fraction at x / 2, then the formula for a double angle.

    The C library's tanh takes one number at a time, and would be most of a fit's time.
    """
    half = float32(0.5) * (float32(9) if x > 9 else float32(-9) if x < -9 else x)
    s = half * half
    p = half * (float32(135135) + s * (float32(17325) + s * (float32(378) + s)))
    q = float32(135135) + s * (float32(62370) + s * (float32(3150) + s * float32(28)))
    return float32(2) * p * q / (p * p + q * q)


@compiled()
def forward(weights: np.ndarray, joined: np.ndarray, gates: np.ndarray, cells: np.ndarray) -> None:
    """Fills ``gates``, and from step 1 on ``cells`` and the outputs in ``joined``."""
    half, n = float32(0.5), uint64(cells.shape[2])
    scale = np.full(gates.shape[1:], half)
    scale[:, 2 * cells.shape[2] : 3 * cells.shape[2]] = 1
    scales, sums, squashed = scale.ravel(), np.empty_like(scale), np.empty_like(cells[0])
    for t in range(len(gates)):
        np.dot(joined[t], weights, sums)
        raw, flat, gate = sums.ravel(), gates[t].ravel(), gates[t]
        # The logistic function is tanh at half the scale.
        for k in range(uint64(len(flat))):
            flat[k] = scales[k] * _tanh(scales[k] * raw[k]) + (float32(1) - scales[k])
        before, cell, output = cells[t], cells[t + 1], joined[t + 1]
        for row in range(uint64(len(gate))):
            for j in range(n):
                cell[row, j] = (
                    gate[row, n + j] * before[row, j] + gate[row, j] * gate[row, n + n + j]
                )
        raw, flat = cell.ravel(), squashed.ravel()
        for k in range(uint64(len(flat))):
            flat[k] = _tanh(raw[k])
        for row in range(uint64(len(gate))):
            for j in range(n):
                output[row, j] = gate[row, n + n + n + j] * squashed[row, j]


@compiled()
def backward(
    transposed: np.ndarray, gates: np.ndarray, cells: np.ndarray, above: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The gradients of the gates' sums and of the layer's input, from those of its last outputs.

    Both cover the last steps only. They end where the gradient has faded below the rounding of
    its own peak: earlier steps would add nothing, and in subnormal numbers, which are slow.
    ``transposed`` holds the recurrent weights, then any whose input needs a gradient.
    """
    steps, rows, units = len(gates), cells.shape[1], cells.shape[2]
    one, n, peak = float32(1), uint64(units), float32(0)
    of_sums = np.empty_like(gates)
    of_input = np.empty((steps, rows, transposed.shape[1] - units), float32)
    of_joined = np.zeros((rows, transposed.shape[1]), float32)
    of_cell, squashed = np.zeros_like(cells[0]), np.empty_like(cells[0])
    for t in range(steps - 1, -1, -1):
        gate, before, sums, given = gates[t], cells[t], of_sums[t], t - steps + len(above)
        if given >= 0:
            for row in range(rows):
                for j in range(n):
                    of_joined[row, j] += above[given, row, j]
        raw, flat = cells[t + 1].ravel(), squashed.ravel()
        for k in range(uint64(len(flat))):
            flat[k] = _tanh(raw[k])
        for row in range(uint64(rows)):
            for j in range(n):
                o, tanh = gate[row, n + n + n + j], squashed[row, j]
                of_cell[row, j] += of_joined[row, j] * o * (one - tanh * tanh)
                sums[row, n + n + n + j] = of_joined[row, j] * tanh * o * (one - o)
            for j in range(n):
                i, g = gate[row, j], gate[row, n + n + j]
                sums[row, j] = of_cell[row, j] * g * i * (one - i)
                sums[row, n + n + j] = of_cell[row, j] * i * (one - g * g)
            for j in range(n):
                f = gate[row, n + j]
                sums[row, n + j] = of_cell[row, j] * before[row, j] * f * (one - f)
                of_cell[row, j] *= f
        np.dot(sums, transposed, of_joined)
        for row in range(rows):
            for j in range(uint64(of_input.shape[2])):
                of_input[t, row, j] = of_joined[row, n + j]
        size = _length(of_cell) + _length(of_joined)
        peak = max(peak, size)
        if given <= 0 and size < _ROUNDING * peak:
            break
    return of_sums[t:], of_input[t:]


@inlined
def _length(values: np.ndarray) -> float32:
    return np.sqrt(np.dot(values.ravel(), values.ravel()))
