"""Learns from a class's answers which kinds of similarity tell it apart: its words, its topic or its manner."""

import numpy as np
from scipy.linalg.blas import saxpy

from morelike.ranking.auto.label_model import Fit
from morelike.search.pool import Matrix

PULL = 0.3  # each step also goes this share of the way back to the usual weights
DRAWS = 15


def blended(similarities: list[Matrix], blend: Matrix) -> Matrix:
    """The weighted sum, with no copy of a matrix made on the way."""
    whole = np.ravel(blend[0] * similarities[0])
    for weight, similarity in zip(blend[1:], similarities[1:], strict=True):
        whole = saxpy(similarity.ravel(), whole, a=weight)
    return whole.reshape(similarities[0].shape)


def improved(blend: Matrix, usual: Matrix, similarities: list[Matrix], fit: Fit) -> Matrix:
    """One step towards the weights under which the answers are likeliest (MacKay, 1992).

    A similarity gains weight where the fit's votes lean on it more than votes on chance answers would.
    """
    if len(blend) == 1:
        return blend
    votes = np.c_[fit.extended_votes, fit.chance_votes(DRAWS)]
    size = len(votes)
    leaning = np.array([np.einsum("ij,ij->j", votes, similarity[:size, :size] @ votes) for similarity in similarities])
    blend = blend ** (1 - PULL) * usual**PULL * (leaning[:, 0] + 1e-3) / (leaning[:, 1:].mean(axis=1) + 1e-3)
    return blend * (usual.sum() / blend.sum())
