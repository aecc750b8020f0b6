"""From feature vectors to templates, scores, curves and intervals. Nothing here knows of images or models."""

from bodylib.metrics.decisions import fit_threshold, identification, verification
from bodylib.metrics.evaluation import METRICS
from bodylib.metrics.fusion import compare, fuse, standardised
from bodylib.metrics.pairs import check_rules
from bodylib.metrics.pooling import templates
from bodylib.metrics.reranking import rerank
from bodylib.metrics.scores import Scores
from bodylib.metrics.sources import unit_length
from bodylib.metrics.tables import by_condition, stack, summarise
