"""Vectorized parsing of decimal numbers from bytes, bit-identical to `float`."""

import numpy as np
from numpy.typing import NDArray

from xl_tsvd.datatypes import Floats, Indices

Words = NDArray[np.uint64]

_BYTE_BROADCAST = 0x0101010101010101
_POWERS_OF_TEN = 10 ** np.arange(20, dtype=np.uint64)
_FLOAT_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])
_POWERS_OF_FIVE = 5 ** np.arange(23, dtype=np.uint64)
_MAX_DIGIT_COUNT = 400  # more than any writer uses for a number


class ByteBuffer:
    """Bytes padded with `MARGIN` zeros at both ends, so that an 8-byte read at any offset is in bounds."""

    MARGIN = 24

    def __init__(self, data: bytes | memoryview) -> None:
        margin = bytes(self.MARGIN)
        self.data = b"".join((margin, data, margin))
        self.bytes = np.frombuffer(self.data, np.uint8)
        self._words = np.frombuffer(self.data, "<u8", len(self.data) // 8)

    def get_byte_pairs(self, starts: Indices) -> NDArray[np.integer]:
        """Return the little-endian 16-bit value at each offset in `starts`."""
        return self.bytes[1:].take(starts).astype(np.uint16) << 8 | self.bytes.take(starts)

    def get_slices(self, starts: Indices, stops: Indices) -> list[bytes]:
        data = self.data
        return [data[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]

    def decode_slices(self, starts: Indices, stops: Indices) -> list[str]:
        return [field.decode("utf-8", "replace") for field in self.get_slices(starts, stops)]

    def parse_integers(self, starts: Indices) -> tuple[Words, Indices]:
        """Return the value and length of the digit run at each of `starts`. Values are exact up to 19 digits."""
        values, counts = self._parse_eight_digits(starts)
        unfinished = np.flatnonzero(counts == 8)
        for offset in range(8, _MAX_DIGIT_COUNT, 8):
            if not len(unfinished):
                break
            next_values, next_counts = self._parse_eight_digits(starts[unfinished] + offset)
            values[unfinished] = values[unfinished] * _POWERS_OF_TEN[next_counts] + next_values
            counts[unfinished] += next_counts
            unfinished = unfinished[next_counts == 8]
        return values, counts

    def parse_decimals(self, starts: Indices) -> tuple[Floats, Indices]:
        """Return the value (or NaN) and end offset of the number, such as `-1.5e3`, at each of `starts`."""
        negative = self.bytes.take(starts) == ord("-")
        stops = starts + negative
        integer_part, digit_counts = self.parse_integers(stops)
        stops += digit_counts
        stops += self.bytes.take(stops) == ord(".")
        fraction, decimal_places = self.parse_integers(stops)
        stops += decimal_places
        digit_counts += decimal_places
        mantissas = integer_part * _POWERS_OF_TEN.take(decimal_places, mode="clip") + fraction

        with_exponent = np.flatnonzero(self.bytes.take(stops) | 0x20 == ord("e"))
        if len(with_exponent):
            exponents, lengths = self._parse_exponents(stops[with_exponent])
            decimal_places[with_exponent] -= exponents
            stops[with_exponent] += lengths

        values = _scale_mantissas(mantissas, decimal_places)
        values *= 1 - 2 * negative.view(np.int8)
        slow_path = np.flatnonzero((np.isnan(values) | (digit_counts > 19)) & (digit_counts > 0))
        values[slow_path] = list(map(float, self.get_slices(starts[slow_path], stops[slow_path])))
        values[(digit_counts == 0) | np.isinf(values)] = np.nan
        return values, stops

    def _parse_exponents(self, starts: Indices) -> tuple[Indices, Indices]:
        """Return the value and length of each exponent, such as `e-05`; both are 0 if no digit follows."""
        signs = self.bytes.take(starts + 1)
        prefix_lengths = 1 + ((signs == ord("-")) | (signs == ord("+")))
        magnitudes, digit_counts = self.parse_integers(starts + prefix_lengths)
        exponents = np.where(digit_counts > 8, 10**8, magnitudes.astype(np.intp))
        return np.where(signs == ord("-"), -exponents, exponents), np.where(
            digit_counts, prefix_lengths + digit_counts, 0
        )

    def _parse_eight_digits(self, starts: Indices) -> tuple[Words, Indices]:
        word_indices, shifts = starts >> 3, (starts.astype(np.uint64) & 7) << 3
        words = self._words.take(word_indices) >> shifts  # two aligned reads beat one unaligned read
        words |= self._words[1:].take(word_indices) << (64 - shifts)
        words ^= ord("0") * _BYTE_BROADCAST
        non_digits = (
            (words + 0x76 * _BYTE_BROADCAST) | words
        ) & 0x80 * _BYTE_BROADCAST  # high bit of each byte above 9
        bits = np.bitwise_count((non_digits - 1) & ~non_digits) & 0x78  # bit count before the first non-digit
        words <<= 64 - bits
        for width, mask in ((1, 0x00FF00FF00FF00FF), (2, 0x0000FFFF0000FFFF), (4, 0xFFFFFFFF)):
            words *= (10**width << 8 * width) + 1  # merge adjacent groups: 1, 2, 4, then 8 digits
            words >>= 8 * width
            words &= mask
        return words, (bits >> 3).astype(np.intp)


def _scale_mantissas(mantissas: Words, decimal_places: Indices) -> Floats:
    """Return mantissas / 10**decimal_places, correctly rounded, or NaN where float64 cannot decide the rounding."""
    tens = _FLOAT_POWERS_OF_TEN.take(decimal_places, mode="clip")
    values = mantissas / tens  # rounds once if the mantissa is at most 2**53

    inexact = np.flatnonzero(mantissas > 2**53)
    fives = _POWERS_OF_FIVE.take(decimal_places[inexact], mode="clip")
    integer_part, remainder = np.divmod(mantissas[inexact], fives)
    lower, upper = (integer_part + remainder / fives * (1 + error) for error in (-(2**-51), 2**-51))
    twos = tens[inexact] / fives
    values[inexact] = np.where((lower == upper) & (integer_part <= 2**53), lower / twos, np.nan)

    values[(decimal_places < 0) | (decimal_places >= len(_FLOAT_POWERS_OF_TEN))] = np.nan
    return values
