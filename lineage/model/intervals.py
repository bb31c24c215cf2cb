"""The interval of a share."""

import math

# Standard errors for 95%.
Z = 1.959963984540054


def wilson(share: float, size: float) -> tuple[float, float]:
    """Wilson's interval at 95%. `size` may be an effective one, and need not be whole."""
    middle = (share * size + Z**2 / 2) / (size + Z**2)
    reach = Z * math.sqrt(share * (1 - share) * size + Z**2 / 4) / (size + Z**2)
    return max(0.0, min(share, middle - reach)), min(1.0, max(share, middle + reach))
