"""The kinds of analysis. To add one, add its package and name its class here."""

from typing import Annotated, get_args

from pydantic import Field

from kernelsweep.analyses.dependence.dependence_kind import DependenceAnalysis
from kernelsweep.analyses.embedding.embedding_kind import EmbeddingAnalysis
from kernelsweep.analyses.similarity.similarity_kind import SimilarityAnalysis

AnyAnalysis = Annotated[
    DependenceAnalysis | EmbeddingAnalysis | SimilarityAnalysis, Field(discriminator="kind")
]
KINDS = {
    get_args(kind.model_fields["kind"].annotation)[0]: kind
    for kind in get_args(get_args(AnyAnalysis)[0])
}
