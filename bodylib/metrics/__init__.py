"""From feature vectors to templates, scores, curves and intervals. Nothing here knows of images or models."""

from bodylib.metrics.claims import judge_claims
from bodylib.metrics.evaluation import METRICS
from bodylib.metrics.fusion import compare, fuse, standardised
from bodylib.metrics.pairs import check_rules
from bodylib.metrics.pooling import templates
from bodylib.metrics.reading import read_scores
from bodylib.metrics.reranking import rerank
from bodylib.metrics.scores import Scores

__all__ = [
    "METRICS",
    "Scores",
    "check_rules",
    "compare",
    "fuse",
    "judge_claims",
    "read_scores",
    "rerank",
    "standardised",
    "templates",
]
