"""Myers et al. 2023: body words as pre-training, and fusion."""

from bodylib.papers.words.claims import judge_claims
from bodylib.papers.words.figures import (
    bottleneck_figure,
    components_figure,
    correlation_figure,
    per_word_figure,
    raters_figure,
    raters_needed_figure,
)
from bodylib.papers.words.networks import IdentityNet, WordNet
from bodylib.papers.words.training import train_core, train_transfer
from bodylib.papers.words.validation import validate_identity
