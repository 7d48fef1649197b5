"""What a tunable number is called, how far its control reaches, and what it does."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

from numpy.typing import ArrayLike

from svr_core.common.arrays import checked_array, checked_number
from svr_core.common.errors import InputError

_LARGEST_WHOLE = 1000


@dataclass(frozen=True)
class Parameter:
    name: str
    symbol: str
    low: float
    high: float
    default: float
    help: str
    log: bool = False
    whole: bool = False
    choices: tuple[float, ...] = ()  # if any, the only values that it takes
    per_feature: bool = False  # whether the library also takes one value for each feature

    def admitted(self, value: object) -> float | tuple[float, ...]:
        """`value` in its plain form, if the library can work with it. That reaches further than the control."""
        if self.per_feature and isinstance(value, Iterable) and not isinstance(value, str):
            each = checked_array(self.name, cast(ArrayLike, value))
            if each.ndim != 1 or not each.any() or each.min() < 0:
                raise InputError(f"{self.name} needs one value for each feature: none negative, and not all 0.")
            return tuple(each.tolist())
        number = checked_number(self.name, value, above=0 if self.log or self.whole else None)
        if self.whole and not (number.is_integer() and number <= _LARGEST_WHOLE):
            raise InputError(f"{self.name} must be a whole number up to {_LARGEST_WHOLE}, not {number:g}.")
        if self.choices and number not in self.choices:
            raise InputError(f"{self.name} must be one of {', '.join(map(str, self.choices))}, not {number:g}.")
        return int(number) if self.whole else number

    def checked(self, value: object) -> float:
        """`value`, if it lies within the control's reach."""
        number = checked_number(self.symbol, value)
        if not self.low <= number <= self.high or (self.whole and not number.is_integer()):
            kind = "a whole number " if self.whole else ""
            raise InputError(f"{self.symbol} must be {kind}from {self.low:g} to {self.high:g}, not {number:g}.")
        return int(number) if self.whole else number

    def parsed(self, text: object) -> float:
        try:
            value = float(str(text))
        except ValueError:
            raise InputError(f"{self.symbol} must be a number.") from None
        return self.checked(value)


def gamma_parameter(start: object, help: str, per_feature: bool = False) -> Parameter:
    return Parameter("gamma", "γ", 1e-3, 1e3, cast(float, start), help, log=True, per_feature=per_feature)


PENALTY = Parameter(
    "C", "C", 1e-3, 1e5, 10.0, "What errors cost against flatness: a higher C follows the points harder.", log=True
)
EPSILON = Parameter("epsilon", "ε", 0.0, 1e6, 0.3, "Half the tube's height: errors up to ε cost nothing.")
NU = Parameter("nu", "ν", 0.01, 1.0, 0.3, "At least this share of points are support vectors; ε is then solved for.")
