"""Arrays in which one known isoform of each annotated gene has its term's expression pattern."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from isodb.models.bags import bags_of
from isodb.models.protocol import Evidence, Task
from isodb.models.registry import make_method

CHILD, SIBLING, PARENT, ROOT, OTHER = range(5)
EDGES = {CHILD: PARENT, SIBLING: PARENT, PARENT: ROOT, OTHER: ROOT}
TARGETS = np.array([CHILD, SIBLING, PARENT])


@dataclass(frozen=True)
class Planted:
    evidence: Evidence
    labels: np.ndarray
    carriers: np.ndarray
    training: np.ndarray

    def task(self, method):
        visible = self.labels if method.leaky else self.labels & self.training[:, None]
        parents = np.zeros((5, 5), bool)
        parents[list(EDGES), list(EDGES.values())] = True
        inputs = method.encode(self.evidence, method.scalers(self.evidence))
        bags = self.evidence.bags
        return Task(bags, inputs, self.training, csr_array(visible), csr_array(parents), TARGETS)

    def scores(self, name, **options):
        """Targets by isoforms, NaN for training genes."""
        method = make_method(name, options)
        fitted = method.fit(self.task(method))
        scores = np.full((len(TARGETS), self.evidence.bags[-1]), np.nan)
        scores[:, fitted["isoforms"]] = fitted["scores"]
        return scores

    def with_tpm(self, tpm):
        return replace(self, evidence=Evidence(self.evidence.bags, tpm))


def plant(n_genes=600, n_samples=24, strength=1.5):
    random = np.random.default_rng(0)
    sizes = random.integers(1, 5, n_genes)
    bags = bags_of(sizes)
    kinds = random.choice([CHILD, SIBLING, OTHER], n_genes, p=[0.15, 0.15, 0.7])
    labels = np.eye(5, dtype=bool)[kinds]
    labels[:, PARENT], labels[:, ROOT] = kinds != OTHER, True
    carriers = bags[:-1] + random.integers(sizes)
    logged = random.normal(5, 1, (bags[-1], n_samples))
    patterns = strength * random.normal(size=(2, n_samples))
    logged[carriers[kinds != OTHER]] += patterns[kinds[kinds != OTHER]]
    studies = np.arange(n_samples) * 2 // n_samples
    evidence = Evidence(bags, np.exp2(logged).astype(np.float32), studies)
    return Planted(evidence, labels, carriers, np.arange(n_genes) % 3 > 0)
