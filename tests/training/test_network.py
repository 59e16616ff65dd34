"""The hand-written parts of multitask against their plain definitions."""

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from isodb.models.bags import bags_of, best_isoforms, gene_sums, isoforms_of
from isodb.models.hierarchy import children_first, lineage, sibling_genes
from isodb.models.multitask.inputs import unpack_domains
from isodb.models.multitask.method import Multitask
from isodb.models.multitask.muon import Muon
from isodb.models.multitask.network import Head
from isodb.models.protocol import Evidence
from tests.training.arrays import random_ontology


def test_head_gradients_are_those_of_the_bag_loss():
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    parents, labels = random_ontology(rng, 12), csr_array(rng.random((9, 12)) < 0.3)
    head = Head(parents, np.arange(12), labels, 5, "cpu")
    hidden = torch.randn(18, 5, requires_grad=True)
    by_hand = head.backpropagate(hidden, labels), head.vectors.grad, head.bias.grad

    assert ((head.shares > 0) != lineage(parents)).nnz == 0
    weights = torch.tensor(head.shares.toarray()) @ head.vectors
    logits = (hidden @ weights.T + head.bias).view(2, 9, 12).amax(0)
    truth = torch.tensor(labels.toarray(), dtype=torch.float32)
    loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, truth, reduction="sum")
    expected = torch.autograd.grad(loss, [hidden, head.vectors, head.bias])
    torch.testing.assert_close(by_hand, expected)


@pytest.mark.parametrize("shape", [(24, 40), (40, 24)])
def test_muon_steps_as_torchs_own_does(shape):
    torch.manual_seed(0)
    ours, theirs = (torch.zeros(shape, requires_grad=True) for _ in range(2))
    optimizers = [
        Muon([ours], lr=0.1, dtype=torch.float32),
        torch.optim.Muon([theirs], lr=0.1, momentum=0.9, weight_decay=0, ns_steps=3),
    ]
    for _ in range(3):
        ours.grad = theirs.grad = torch.randn(shape)
        for optimizer in optimizers:
            optimizer.step()
    assert (ours - theirs).norm() < 0.05 * theirs.norm()


def test_bag_arithmetic():
    rng = np.random.default_rng(0)
    bags = bags_of(rng.integers(1, 5, 30))
    values = rng.integers(0, 3, bags[-1]).astype(float)
    rows = np.split(np.arange(bags[-1]), bags[1:-1])
    assert isoforms_of(bags, np.array([7, 2])).tolist() == [*rows[7], *rows[2]]
    assert gene_sums(values, bags).tolist() == [values[each].sum() for each in rows]
    assert best_isoforms(values, bags).tolist() == [each[values[each].argmax()] for each in rows]


def test_children_come_before_parents():
    parents = random_ontology(np.random.default_rng(0), 60)
    position = np.argsort(children_first(parents))
    child, parent = parents.nonzero()
    assert (position[child] < position[parent]).all()


def test_three_class_negatives_are_the_genes_of_siblings_alone():
    parents = csr_array(([True] * 4, ([1, 2, 3, 4], [0, 0, 1, 1])), shape=(5, 5))
    direct = csr_array(
        np.array([[0, 0, 0, 1, 0], [0, 0, 0, 1, 1], [0, 0, 0, 0, 1], [0, 0, 1, 0, 0]], bool)
    )
    negatives = sibling_genes(direct @ lineage(parents), parents, np.array([3, 1]))
    assert negatives.toarray().T.tolist() == [
        [False, False, True, False],
        [False, False, False, True],
    ]


def test_inputs_with_gaps_and_constants_stay_finite():
    rng = np.random.default_rng(0)
    tpm, structure, features = (rng.random((20, width), np.float32) for width in (1, 6, 4))
    tpm[:5] = structure[3:9] = features[10] = features[:, 1] = np.nan
    features[:, 2] = 7
    evidence = Evidence(np.arange(0, 21, 2), tpm=tpm, structure=structure, features=features)
    inputs = Multitask().encode(evidence, Multitask().scalers(evidence))
    assert np.isfinite(inputs["dense"]).all()


def test_a_cut_domain_counts_as_its_share_of_the_whole_one():
    residues = csr_array(np.array([[100], [25], [0], [40]], np.float32))
    evidence = Evidence(np.array([0, 3, 4]), domains=residues)
    inputs = Multitask().encode(evidence, Multitask().scalers(evidence))
    assert unpack_domains(inputs).toarray().ravel().tolist() == [1, 0.25, 0, 1]
