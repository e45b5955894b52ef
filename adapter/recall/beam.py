"""The few likeliest histories, weighed by Bayes' rule."""

from operator import attrgetter, itemgetter

from .context import Mix, Vector
from .history import MISMATCH, History, Kind
from .regime import LASTING, WANDER, Forecast, Regime, Shared
from .settling import Settling

#: The most histories kept, and the least weight that keeps one.
WIDTH, LEAST_WEIGHT = 12, 1e-5
#: The share of rewards that have nothing to do with their arm starts here, and is then learned at this rate.
FIRST_OUTLIERS, OUTLIER_RATE = 0.003, 0.003
#: The rate of change starts at one in this many steps, and is then learned.
FIRST_STAY = 500
#: Changes are proposed at this interval, and at once for a squared error above this many variances.
INTERVAL, SURPRISE = 32, 5.0
#: Histories that made the same kind of change to the same regime are merged when older than this.
MATURE = 20
#: The windows after a jump in the context at which it looks at other arms, if the rewards contradict it.
SECOND_LOOK = range(3, 9)

_weight = attrgetter("weight")


class Beam:
    def __init__(self, arm: int, reward: float, shared: Shared) -> None:
        self.shared = shared
        self.mix: Mix | None = None
        self.settling = Settling()
        self.steps = 1
        self._outliers = FIRST_OUTLIERS
        #: Likeliest first; the weights add up to 1.
        self.histories = [History(Regime.first_seen(arm, reward, 0, None, shared))]

    def observe(self, arm: int, reward: float, context: Vector | None) -> None:
        self.steps += 1
        if context is not None:
            self._see(context)
        mix = self.mix
        if mix is None or not mix.jumps:
            self._weigh(arm, reward)
        elif not self.settling.withholds(arm, reward, mix, self.histories[0], self._trust(mix) > 0.5):
            self._weigh(arm, reward)
            mix.jumped = False
            for history in self.histories if mix.early else ():
                if history.regime.steps <= mix.windows:
                    history.regime.note_early(arm, reward)

    def _weigh(self, arm: int, reward: float) -> None:
        leader, settled = self.histories[0], self.mix and not self.mix.early
        for history in self.histories:
            regime = history.regime
            if regime.news >= 1 and not regime.count(arm):
                regime.pool(self.shared)
            if settled and arm in regime.early:
                regime.review_early(arm, reward)
        spread = leader.regime.spread
        forecasts = [each.regime.forecast(arm, each.wander, WANDER * spread) for each in self.histories]

        anything = Forecast(leader.regime.level, 2 * spread**2, 3)
        # The second term is flat in the reward's logarithm, for regimes of quite another size.
        vague = 0.6 * anything.density(reward) + 0.05 / (abs(reward) + 0.01 * spread)
        outlier = max(self._outliers, FIRST_OUTLIERS) * vague
        stray = outlier / (outlier + forecasts[0].density(reward))
        self._outliers += OUTLIER_RATE * (stray - self._outliers)
        hazard = self._hazard(arm, reward, forecasts[0])
        for history, forecast in zip(self.histories, forecasts, strict=True):
            history.weight *= (1 - hazard) * (forecast.density(reward) + outlier)

        children = []
        if hazard:
            weighed = []
            for change in leader.changes(arm, anything, self.mix):
                fit = vague if change.forecast is anything else change.forecast.density(reward) + outlier
                weighed.append((hazard * change.chance * fit, change))
            weighed.sort(key=itemgetter(0), reverse=True)
            least = LEAST_WEIGHT * max(weighed[0][0], leader.weight)
            for weight, change in weighed[:WIDTH]:
                if weight > least:
                    child = leader.after(change, arm, reward, self.shared, self.mix)
                    child.weight = weight
                    children.append(child)

        for history, forecast in zip(self.histories, forecasts, strict=True):
            history.learn(arm, reward, forecast)
        self._keep(_merged(self.histories + children) if children else self.histories)

    def _see(self, context: Vector) -> None:
        if self.mix is None:
            self.mix = Mix(context)
            return
        self.mix.see(context)
        if not self.mix.settling:
            self.histories[0].regime.signature = self.mix.mean

    def _trust(self, mix: Mix) -> float:
        """The chance that a jump in the context means a change."""
        return (self.histories[0].announced + 1.8) / (mix.jumps + 1)

    def second_turns(self) -> list[int]:
        return self.settling.second_turns(self.histories[0].regime, self.mix) if self.mix else []

    @property
    def rests_on_old_rewards(self) -> bool:
        """Whether the last change kept what was known of some regime, with no jump in the context to back it."""
        origin = self.histories[0].origin
        return not (origin and origin[1] is Kind.NEW) and not (self.mix and self.mix.settling)

    @property
    def overrules_context(self) -> bool:
        """Whether a context that is mostly right has just jumped, and the rewards contradict it."""
        mix = self.mix
        if mix is None or not mix.jumps or mix.windows not in SECOND_LOOK:
            return False
        leader = self.histories[0]
        unmoved = leader.age > LASTING or mix.likeness(leader.regime.signature) < MISMATCH
        return unmoved and self._trust(mix) > 0.5

    def _hazard(self, arm: int, reward: float, forecast: Forecast) -> float:
        """The chance that is given to a change just before this reward."""
        leader, hazard = self.histories[0], 0.0
        on_time = self.steps % INTERVAL == 0
        surprised = (reward - forecast.mean) ** 2 > SURPRISE * forecast.variance
        if on_time or surprised or leader.regime.count(arm) < 4:
            rate = (leader.kinds.total() - leader.announced + 1) / (self.steps + FIRST_STAY)
            hazard = rate * INTERVAL if on_time else rate
        if self.mix and self.mix.jumped:
            hazard += self._trust(self.mix)
        return min(hazard, 0.95)

    def _keep(self, histories: list[History]) -> None:
        histories = sorted(histories, key=_weight, reverse=True)[:WIDTH]
        while histories[-1].weight < LEAST_WEIGHT * histories[0].weight:
            histories.pop()
        total = sum(map(_weight, histories))
        for history in histories:
            history.weight /= total
        self.histories = histories


def _merged(histories: list[History]) -> list[History]:
    """Of histories that have come to much the same, the likeliest takes the weight of all."""
    kept: list[History] = []
    firsts: dict[object, History] = {}
    for history in sorted(histories, key=_weight, reverse=True):
        twin = firsts.setdefault(history.regime.key, history)
        if twin is history and history.origin and history.age > MATURE:
            twin = firsts[history.regime.key] = firsts.setdefault(history.origin, history)
        if twin is history:
            kept.append(history)
        else:
            twin.weight += history.weight
    return kept
