"""The compiled loop that turns the bytes of SWC rows into numbers."""

import numpy as np
from numba import njit

FIELDS = ("id", "type", "x", "y", "z", "radius", "parent")
ID, TYPE, X, Y, Z, RADIUS, PARENT = range(7)

#: Why `scan_rows` stopped.
FINISHED, TOO_FEW_FIELDS, NOT_A_NUMBER, NOT_WHOLE, MIXED_MARKS, TOO_MANY_ROWS = range(6)

_TAB, _LF, _CR, _SPACE, _QUOTE, _HASH, _PLUS, _COMMA, _MINUS, _POINT, _ZERO = b'\t\n\r "#+,-.0'
_E, _N, _LOWER_CASE = ord("e"), ord("n"), 32
_POWERS = 10.0 ** np.arange(309)
_FULL_MANTISSA = (2**63 - 1) // 10


@njit(cache=True, nogil=True)
def scan_rows(
    text: np.ndarray,
    at: int,
    line: int,
    separator: int,
    slots: np.ndarray,
    xyz: np.ndarray,
    radius: np.ndarray,
    whole: np.ndarray,
) -> tuple[int, int, int, int, int]:
    """Read rows from byte `at`, which starts line `line`, until the end or the first fault.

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
    count, mark = 0, 0
    while at < len(text):
        column, filled, fault, fault_column, fault_at = 0, False, FINISHED, 0, at
        while column < len(slots):
            byte = text[at]
            while byte == _SPACE or (byte == _TAB and separator != _TAB):  # noqa: SIM109
                at += 1
                byte = text[at]
            if byte == _LF or byte == _CR or byte == _HASH:  # noqa: SIM109
                break
            if count == len(radius):
                return TOO_MANY_ROWS, count, line, 0, at
            start, quoted = at, byte == _QUOTE
            at += quoted
            first = text[at]
            at += first == _MINUS or first == _PLUS  # noqa: SIM109
            mantissa, exponent, digits, decimals, exact, own_mark = 0, 0, 0, 0, True, 0
            while True:
                byte = text[at]
                digit = np.int64(byte) - _ZERO
                if 0 <= digit <= 9:
                    digits += 1
                    if mantissa < _FULL_MANTISSA:
                        mantissa = mantissa * 10 + digit
                        exponent -= decimals
                    else:
                        exponent += 1 - decimals
                        exact &= digit == 0
                elif decimals == 0 and (
                    byte == _POINT or (byte == _COMMA and (quoted or separator != _COMMA))
                ):
                    decimals, own_mark = 1, np.int64(byte)
                else:
                    break
                at += 1
            if digits and byte | _LOWER_CASE == _E:
                sign = text[at + 1]
                at += 1 + (sign == _MINUS or sign == _PLUS)  # noqa: SIM109
                power, digits = 0, 0
                while 0 <= np.int64(text[at]) - _ZERO <= 9:
                    power = min(power * 10 + np.int64(text[at]) - _ZERO, 9999)
                    digits += 1
                    at += 1
                exponent += -power if sign == _MINUS else power
            at += quoted and text[at] == _QUOTE
            end, byte = at, text[at]
            while byte > _SPACE and byte != separator and byte != _HASH:
                at += 1
                byte = text[at]
            empty = at - start == 2 * quoted and not digits
            valid = digits > 0 and at == end
            filled |= not empty

            slot, problem = slots[column], FINISHED
            if slot == RADIUS and not digits and (empty or text[end] | _LOWER_CASE == _N):
                radius[count] = np.nan  # NA, nan, None, NULL and the like
            elif slot >= 0 and not valid:
                problem = NOT_A_NUMBER
            elif X <= slot <= RADIUS:
                scale = _POWERS[min(abs(exponent), 308)]
                value = mantissa / scale if exponent < 0 else mantissa * scale
                value = -value if first == _MINUS else value
                if slot == RADIUS:
                    radius[count] = value
                else:
                    xyz[count, slot - X] = value
            elif slot >= 0:
                while exponent < 0 and mantissa and mantissa % 10 == 0:
                    mantissa, exponent = mantissa // 10, exponent + 1
                while exponent > 0 and 0 < mantissa < _FULL_MANTISSA:
                    mantissa, exponent = mantissa * 10, exponent - 1
                if not exact or (exponent and mantissa):
                    problem = NOT_WHOLE
                whole[min(slot, 2), count] = -mantissa if first == _MINUS else mantissa
            if own_mark and own_mark != mark and valid and slot >= 0:
                problem = MIXED_MARKS if mark else problem
                mark = own_mark
            if problem and not fault:
                fault, fault_column, fault_at = problem, column, start

            column += 1
            if separator >= 0:
                while text[at] == _SPACE or (text[at] == _TAB and separator != _TAB):
                    at += 1
                at += text[at] == separator
        if filled and fault:
            return fault, count, line, fault_column, fault_at
        if filled and column < len(slots):
            return TOO_FEW_FIELDS, count, line, column, at
        if filled:
            whole[3, count] = line
            count += 1
        while text[at] != _LF and text[at] != _CR:
            at += 1
        at += 1 + (text[at] == _CR and text[at + 1] == _LF)
        line += 1
    return FINISHED, count, line, 0, at
