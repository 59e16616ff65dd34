from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from isodb.errors import IsodbError
from isodb.models.bags import best_isoforms
from tests.paper.planted import CHILD, PARENT, TARGETS, plant

METHODS = {"deepisofun": {"steps": 40}, "misvm": {}, "wlrm": {}, "milp": {}, "imilp": {}}
each_method = pytest.mark.parametrize(("name", "options"), METHODS.items(), ids=METHODS)


def held_out_auc(planted, scores, term):
    genes = np.maximum.reduceat(scores[term], planted.evidence.bags[:-1])
    return roc_auc_score(planted.labels[~planted.training, term], genes[~planted.training])


@each_method
def test_finds_the_genes_and_the_isoform_that_carries_each_function(name, options):
    planted = plant()
    bags, scores = planted.evidence.bags, planted.scores(name, **options)
    assert 0 <= np.nanmin(scores) < np.nanmax(scores) <= 1
    for term in TARGETS:
        assert held_out_auc(planted, scores, term) > 0.9
        asked = ~planted.training & planted.labels[:, term] & (np.diff(bags) > 1)
        picked = best_isoforms(np.nan_to_num(scores[term]), bags)
        assert (picked == planted.carriers)[asked].mean() > 0.85


@each_method
def test_finds_nothing_where_nothing_is_planted(name, options):
    planted = plant(strength=0)
    assert held_out_auc(planted, planted.scores(name, **options), PARENT) < 0.62


@each_method
def test_learns_from_four_samples_with_gaps(name, options):
    planted = plant(n_samples=4, strength=4)
    tpm = planted.evidence.tpm
    tpm[::50], tpm[::31, 2] = np.nan, np.nan
    scores = planted.with_tpm(tpm).scores(name, **options)
    assert np.isfinite(
        scores[:, np.repeat(~planted.training, np.diff(planted.evidence.bags))]
    ).all()
    assert held_out_auc(planted, scores, CHILD) > 0.75


@each_method
def test_a_term_whose_genes_are_all_held_out_scores_low(name, options):
    planted = plant(n_genes=200)
    planted = replace(planted, training=planted.training & ~planted.labels[:, CHILD])
    assert 0 <= np.nanmean(planted.scores(name, **options)[CHILD]) < 0.05


@each_method
def test_the_same_seed_gives_the_same_scores(name, options):
    planted, options = plant(n_genes=100), dict.fromkeys(options, 3)
    np.testing.assert_array_equal(planted.scores(name, **options), planted.scores(name, **options))


def test_many_samples_are_cut_to_their_leading_axes():
    planted = plant(n_samples=700, strength=0.3)
    assert held_out_auc(planted, planted.scores("wlrm"), CHILD) > 0.9


def test_too_few_samples_for_correlations_are_refused():
    with pytest.raises(IsodbError, match="at least 4 samples"):
        plant(n_samples=3).scores("milp")
