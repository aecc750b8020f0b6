"""The words paper's networks."""

from collections.abc import Sequence
from itertools import pairwise

from torch import nn

from bodylib.models.backbone import Trunk, seeded
from bodylib.models.network import Network


def _dense(*sizes: int) -> nn.Sequential:
    """Linear layers of these sizes, each followed by a PReLU."""
    return nn.Sequential(*(layer for a, b in pairwise(sizes) for layer in (nn.Linear(a, b), nn.PReLU())))


class WordNet(Network):
    """The linguistic core: trunk-512-64-16, then 16-24-words. It outputs standardised mean ratings."""

    def __init__(self, trunk: Trunk, labels: Sequence[str], *, seed: int = 0) -> None:
        super().__init__(trunk, labels)
        with seeded(seed):
            self.encoder = _dense(trunk.features, 512, 64, 16)
            self.decoder = _dense(16, 24, len(labels))[:-1]


class IdentityNet(Network):
    """LCRIM on a linguistic core's trunk, NLCRIM on a plain one: trunk-512, PReLU, 512-people."""

    def __init__(self, trunk: Trunk, labels: Sequence[str], *, seed: int = 0) -> None:
        super().__init__(trunk, labels)
        with seeded(seed):
            self.encoder = _dense(trunk.features, 512)
            self.decoder = _dense(512, len(labels))[:-1]
