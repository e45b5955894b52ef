"""Notices jumps in the request mix, and tells how well the present mix matches a remembered one."""

import math

from ..policy import MAX_REWARD, Context

#: Differences below this never count, as a share of 1 or of a larger entry.
RESOLUTION = 0.02
#: A jump is a squared distance, in noise variances, above this plus two for each entry.
JUMP = 30.0
#: Each entry's noise is a moving average with this weight on the newest window.
NOISE_RATE = 0.03
#: Caches take time to turn over, so this many windows after a jump may be slow.
SETTLING = 15

#: Not an array: a mix has few entries, and in a live loop NumPy's calls cost more than the sums.
Vector = list[float]


def as_vector(context: Context, size: int | None) -> Vector:
    """A copy of `context`, which must have `size` entries if that is known."""
    try:
        finite = all(map(math.isfinite, context))
    except TypeError:
        finite = False
    if not finite:
        raise ValueError(f"a context must be a flat sequence of finite numbers, got {context!r}")
    if size not in (None, len(context)):
        raise ValueError(f"every context must have the first one's {size} entries, got {len(context)}")
    return [x if abs(x) < MAX_REWARD else math.copysign(MAX_REWARD, x) for x in map(float, context)]


class Mix:
    """The mean context since the last jump."""

    def __init__(self, first: Vector) -> None:
        #: Replaced, never changed in place, since regimes keep it as their signature.
        self.mean = first
        self.jumps = 0
        #: Whether there has been a jump that the histories have yet to weigh.
        self.jumped = False
        #: How many there have been since the last jump, that one included.
        self.windows = 1
        self._last = first
        self._seen = 1
        self._noise = [0.0] * len(first)
        self._scale = self._present_scale()

    def _present_scale(self) -> Vector:
        entries = zip(self._noise, self.mean, strict=True)
        return [noise + RESOLUTION**2 * (mean * mean if abs(mean) > 1 else 1) for noise, mean in entries]

    def _distance(self, other: Vector) -> float:
        """From the mean, squared and in noise variances."""
        entries = zip(other, self.mean, self._scale, strict=True)
        return sum([(x - mean) * (x - mean) / scale for x, mean, scale in entries])

    def see(self, context: Vector) -> None:
        """Take in one window's context."""
        self._scale = self._present_scale()
        jumped = self._distance(context) > (JUMP + 2 * len(context)) * (1 + 1 / self.windows)
        self._seen += 1
        rate = max(NOISE_RATE, 1 / self._seen)
        # Steps between neighbours measure the noise without the drift; the cap keeps jumps out of it.
        self._noise = [
            noise + rate * (min((x - last) * (x - last) / 2, 9 * scale) - noise)
            for noise, x, last, scale in zip(self._noise, context, self._last, self._scale, strict=True)
        ]
        self._last = context
        self.jumps += jumped
        self.jumped |= jumped
        if jumped:
            self.windows, self.mean = 1, context
        else:
            self.windows += 1
            self.mean = [mean + (x - mean) / self.windows for x, mean in zip(context, self.mean, strict=True)]

    @property
    def early(self) -> bool:
        return self.windows <= SETTLING

    @property
    def settling(self) -> bool:
        return self.early or self.jumped

    def likeness(self, signature: Vector | None) -> float:
        """From 0 for another mix to 1 for this one. A regime seen without a context matches any."""
        return 1.0 if signature is None else math.exp(-self._distance(signature) / 8)
