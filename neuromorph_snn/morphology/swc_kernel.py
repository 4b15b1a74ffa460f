"""The compiled loop that turns the bytes of SWC rows into numbers.

Positions in the text are unsigned, which spares a test for negative indices at each byte.
"""

import numpy as np
from numba import njit

FIELDS = ("id", "type", "x", "y", "z", "radius", "parent")
ID, TYPE, X, Y, Z, RADIUS, PARENT = range(7)

#: Why `scan_rows` stopped.
FINISHED, TOO_FEW_FIELDS, NOT_A_NUMBER, NOT_WHOLE, MIXED_MARKS, TOO_MANY_ROWS = range(6)

_TAB, _LF, _CR, _SPACE, _QUOTE, _HASH, _PLUS, _COMMA, _MINUS, _POINT, _ZERO = b'\t\n\r "#+,-.0'
_E, _N, _LOWER_CASE = ord("e"), ord("n"), 32
_ONE = np.uint64(1)
_POWERS = 10.0 ** np.arange(309)
_FULL_MANTISSA = (2**63 - 1) // 10
_SAFE_DIGITS = 18

# Nothing here allocates, and counting references to the text at each call would triple the time.
_compiled = njit(cache=True, nogil=True, _nrt=False)  # type: ignore[call-overload]


@_compiled
def scan_rows(
    text: np.ndarray,
    first_byte: int,
    line: int,
    separator: int,
    slots: np.ndarray,
    xyz: np.ndarray,
    radius: np.ndarray,
    whole: np.ndarray,
) -> tuple[int, int, int, int, np.uint64]:
    """Read rows from `first_byte`, which starts line `line`, until the end or the first fault.

    Parameters
    ----------
    text
        Bytes that end with a line feed.
    separator
        The byte that divides fields besides blanks, or -1. Where it is not a comma, and within
        quotes, a comma is a decimal mark.
    slots
        For each column, its index in FIELDS, or -1 to pass over it.
    xyz, radius, whole
        Filled for each row. The four rows of `whole` take id, type, parent and line number.

    Returns
    -------
    Why it stopped, the number of rows read, and the line, column and byte of the fault.
    """
    at, count, mark = np.uint64(first_byte), 0, _POINT
    blank, mark_seen = _SPACE if separator == _TAB else _TAB, False
    gap = _SPACE if separator < 0 else separator
    while at < np.uint64(len(text)):
        row = np.uint64(count)
        column, filled, fault, fault_column, fault_at = 0, False, FINISHED, 0, at
        while column < len(slots):
            while text[at] == _SPACE or text[at] == blank:
                at += _ONE
            start, slot = at, slots[np.uint64(column)]

            # Nearly every field is a short, plain number.
            negative = text[at] == _MINUS
            first_digit = at = at + np.uint64(negative)
            at, mantissa = _add_digits(text, at, np.int64(0))
            digits = np.int64(at - first_digit)
            exponent = np.int64(0)
            if text[at] == mark and mark_seen:
                first_digit = at + _ONE
                at, mantissa = _add_digits(text, first_digit, mantissa)
                exponent = -np.int64(at - first_digit)
                digits -= exponent
            plain = 0 < digits <= _SAFE_DIGITS and (text[at] == gap or text[at] <= _SPACE)

            problem, empty, exact = FINISHED, False, True
            if not plain:
                at = start
                if text[at] == _LF or text[at] == _CR or text[at] == _HASH:
                    break
                at, negative, mantissa, exponent, exact, own_mark, valid = _scan_number(
                    text, at, separator
                )
                quoted = np.uint64(text[start] == _QUOTE)
                empty = at == start + quoted + quoted and not valid
                if not valid and slot >= 0:
                    # An empty radius, NA, nan, None and the like mean that it was not measured.
                    unmeasured = (
                        empty or text[start + quoted + np.uint64(negative)] | _LOWER_CASE == _N
                    )
                    problem = FINISHED if slot == RADIUS and unmeasured else NOT_A_NUMBER
                    mantissa = exponent = np.int64(0)
                elif own_mark and slot >= 0:
                    problem = MIXED_MARKS if mark_seen and own_mark != mark else FINISHED
                    mark, mark_seen = own_mark, True
                if at == start and text[at] != separator:
                    at += _ONE  # A control character.
            if count == len(radius):
                return TOO_MANY_ROWS, count, line, 0, at
            filled |= not empty

            if X <= slot <= RADIUS:
                scale = _POWERS[np.uint64(np.minimum(abs(exponent), 308))]
                value = mantissa / scale if exponent <= 0 else mantissa * scale
                value *= 1 - 2 * negative
                if slot == RADIUS:
                    radius[row] = value
                else:
                    xyz[row, np.uint64(slot - X)] = value
            elif slot >= 0:
                if exponent or not exact:
                    while exponent < 0 and mantissa and mantissa % 10 == 0:
                        mantissa, exponent = mantissa // 10, exponent + 1
                    while exponent > 0 and 0 < mantissa < _FULL_MANTISSA:
                        mantissa, exponent = mantissa * 10, exponent - 1
                    if not exact or (exponent and mantissa):
                        problem = NOT_WHOLE
                whole[np.uint64(min(slot, 2)), row] = -mantissa if negative else mantissa
            if problem and not fault:
                fault, fault_column, fault_at = problem, column, start

            column += 1
            while text[at] != gap and (text[at] == _SPACE or text[at] == blank):
                at += _ONE
            if text[at] == gap:
                at += _ONE
        if filled and fault:
            return fault, count, line, fault_column, fault_at
        if filled and column < len(slots):
            return TOO_FEW_FIELDS, count, line, column, at
        if filled:
            whole[3, row] = line
            count += 1
        while text[at] != _LF and text[at] != _CR:
            at += _ONE
        if text[at] == _CR and text[at + _ONE] == _LF:
            at += _ONE
        at += _ONE
        line += 1
    return FINISHED, count, line, 0, at


@_compiled
def _add_digits(text: np.ndarray, at: np.uint64, value: np.int64) -> tuple[np.uint64, np.int64]:
    """Append the digits at `at` to `value`. The sum wraps round if there are too many."""
    total = np.uint64(value)
    while _ZERO <= text[at] <= _ZERO + 9:
        total = total * np.uint64(10) + np.uint64(text[at] - _ZERO)
        at += _ONE
    return at, np.int64(total)


@_compiled
def _scan_number(
    text: np.ndarray, at: np.uint64, separator: int
) -> tuple[np.uint64, bool, np.int64, np.int64, bool, np.int64, bool]:
    """Read one field in any form, as a mantissa and a power of ten.

    Returns
    -------
    Its end, whether it is negative, the mantissa and the power, whether these hold all its
    digits, its decimal mark or 0, and whether it is a number at all.
    """
    quoted = text[at] == _QUOTE
    at += np.uint64(quoted)
    negative = text[at] == _MINUS
    at += np.uint64(negative or text[at] == _PLUS)
    mantissa = exponent = mark = np.int64(0)
    exact, valid = True, False
    while True:
        byte = np.int64(text[at])
        if _ZERO <= byte <= _ZERO + 9:
            valid = True
            if mantissa < _FULL_MANTISSA:
                mantissa = mantissa * 10 + byte - _ZERO
                exponent -= mark != 0
            else:
                exponent += mark == 0
                exact &= byte == _ZERO
        elif not mark and (byte == _POINT or (byte == _COMMA and (quoted or separator != _COMMA))):
            mark = byte
        else:
            break
        at += _ONE
    if valid and text[at] | _LOWER_CASE == _E:
        falling = text[at + _ONE] == _MINUS
        start = at + _ONE + np.uint64(falling or text[at + _ONE] == _PLUS)
        at, power = _add_digits(text, start, np.int64(0))
        valid = start < at <= start + np.uint64(4)
        exponent += -power if falling else power
    at += np.uint64(quoted and text[at] == _QUOTE)
    while text[at] > _SPACE and text[at] != separator and text[at] != _HASH:
        at += _ONE
        valid = False
    return at, negative, mantissa, exponent, exact, mark, valid
