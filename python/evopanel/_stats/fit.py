"""What any regression gives."""

from dataclasses import dataclass

from evopanel._utils.arguments import Floats


@dataclass(frozen=True)
class Fit:
    coefficients: Floats
    """The intercept, then the slopes. An aliased column has slope 0 and a standard error of NaN."""
    standard_errors: Floats
    deviance: float
    separated: bool
    """The likelihood has no maximum. The deviance is then its limit, and the coefficients mean nothing."""

    @property
    def slopes(self) -> Floats:
        return self.coefficients[1:]
