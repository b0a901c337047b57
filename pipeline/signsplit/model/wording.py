"""Numbers and users' text as the summary, the report and the exports show them."""

import math
import re

# XML cannot hold most of these, and a page would show none of them.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ufffe\uffff]")


def visible(text: str) -> str:
    """With control characters spelled out, as in \\n."""
    return _CONTROLS.sub(lambda found: repr(found[0])[1:-1], text)


def number(value: float) -> str:
    """Whole numbers in full, and others to six figures."""
    if math.isfinite(value) and 1e5 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0:,.6g}"


def balance_text(balance: float, frustration: float) -> str:
    """To three places, but never 1.000 for a graph that is not balanced."""
    return f"{min(balance, 0.999) if frustration else balance:.3f}"


def share_text(share: float) -> str:
    """As a percentage, which is 0 or 100 only if the share is exactly that."""
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"
