"""Number formatting that the figures and index.html share."""


def format_rate(rate: float) -> str:
    """Format with two significant digits or as an integer, and never with an exponent."""
    return f"{rate:,.0f}" if rate >= 10 else f"{float(f'{rate:.2g}'):f}".rstrip("0").rstrip(".")
