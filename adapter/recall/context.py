"""Notices jumps in the request mix, and tells how well the present mix matches a remembered one."""

import math

import numpy as np

from ..policy import MAX_REWARD, Context, Floats

#: Differences below this never count, as a share of 1 or of a larger entry.
RESOLUTION = 0.02
#: A jump is a squared distance, in noise variances, above this plus two for each entry.
JUMP = 30.0
#: Each entry's noise is a moving average with this weight on the newest window.
NOISE_RATE = 0.03
#: Caches take time to turn over, so this many windows after a jump may be slow.
SETTLING = 15


def as_vector(context: Context, size: int | None) -> Floats:
    """A copy of `context`, which must have `size` entries if that is known."""
    vector = np.array(context, dtype=float)
    if vector.ndim != 1 or not np.isfinite(vector).all():
        raise ValueError(f"a context must be a flat sequence of finite numbers, got {context!r}")
    if size not in (None, len(vector)):
        raise ValueError(f"every context must have the first one's {size} entries, got {len(vector)}")
    return vector.clip(-MAX_REWARD, MAX_REWARD)


class Mix:
    """The mean context since the last jump."""

    def __init__(self, first: Floats) -> None:
        #: Replaced, never changed in place, since regimes keep it as their signature.
        self.mean = first
        self.jumps = 0
        #: Whether there has been a jump that the histories have yet to weigh.
        self.jumped = False
        #: How many there have been since the last jump, that one included.
        self.windows = 1
        self._last = first
        self._seen = 1
        self._noise = np.zeros_like(first)
        self._scale = self._present_scale()

    def _present_scale(self) -> Floats:
        return self._noise + (RESOLUTION * np.maximum(1, np.abs(self.mean))) ** 2

    def see(self, context: Floats) -> None:
        """Take in one window's context."""
        self._scale = self._present_scale()
        offset = context - self.mean
        jumped = bool(offset @ (offset / self._scale) > (JUMP + 2 * len(context)) * (1 + 1 / self.windows))
        self._seen += 1
        # Steps between neighbours measure the noise without the drift; the cap keeps jumps out of it.
        step = np.minimum((context - self._last) ** 2 / 2, 9 * self._scale)
        self._noise += max(NOISE_RATE, 1 / self._seen) * (step - self._noise)
        self._last = context
        self.jumps += jumped
        self.windows = 1 if jumped else self.windows + 1
        self.mean = context if jumped else self.mean + offset / self.windows
        self.jumped |= jumped

    @property
    def early(self) -> bool:
        return self.windows <= SETTLING

    @property
    def settling(self) -> bool:
        return self.early or self.jumped

    def likeness(self, signature: Floats | None) -> float:
        """From 0 for another mix to 1 for this one. A regime seen without a context matches any."""
        if signature is None:
            return 1.0
        offset = signature - self.mean
        return math.exp(-(offset @ (offset / self._scale)) / 8)
