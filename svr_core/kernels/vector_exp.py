"""2ˣ for lanes, in plain arithmetic: the C library's would take them one at a time."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.polynomial import Chebyshev, Polynomial

from svr_core.common.lanes import Lanes, greater, lanewise


def _coefficients(count: int) -> list[float]:
    """The best short polynomial for (2ʳ − 1)/r on |r| ≤ ½: its Taylor series, economised."""
    taylor = Polynomial([math.log(2) ** k / math.factorial(k) for k in range(1, 19)])
    shortened = taylor.convert(kind=Chebyshev, domain=[-0.5, 0.5]).truncate(count)
    return [float(term) for term in shortened.convert(kind=Polynomial).coef]


_PRECISIONS = {"f64": (-500, 11), "f32": (-60, 5)}  # the least x, and the polynomial's terms


def exp2(x: Lanes) -> Lanes:
    """For x that is not large. It levels off far below 1, short of slow subnormals."""
    return 2.0**x


def _build(builder: Any, x: Any) -> Any:
    floats, name = x.type, x.type.element.intrinsic_name
    precision, (least, terms) = np.finfo(np.float64 if name == "f64" else np.float32), _PRECISIONS[name]
    integers = ir.VectorType(ir.IntType(precision.bits), floats.count)
    x = greater(builder, x, floats(float(least)))
    # Adding 1.5 × 2^(mantissa bits) rounds x to a whole number, and leaves that number in the low bits.
    rounder = floats(1.5 * 2.0**precision.nmant)
    whole = builder.fadd(x, rounder)
    r = builder.fsub(x, builder.fsub(whole, rounder))
    rest, *lower_terms = (floats(term) for term in reversed([1.0, *_coefficients(terms)]))
    for term in lower_terms:
        rest = builder.fadd(builder.fmul(rest, r), term)
    exponent = builder.shl(builder.bitcast(whole, integers), integers(int(precision.nmant)))
    return builder.bitcast(builder.add(builder.bitcast(rest, integers), exponent), floats)


lanewise(exp2, 1, _build)
