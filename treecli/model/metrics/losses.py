"""Losses row by row, which both training and scoring use."""

import numpy as np

from treecli.common.arrays import Floats


def true_class_shares(targets: Floats, outputs: Floats) -> Floats:
    known = targets < outputs.shape[1]
    return np.where(known, outputs[np.arange(len(targets)), np.where(known, targets, 0).astype(np.intp)], 0.0)


def brier_losses(true_shares: Floats, outputs: Floats) -> Floats:
    losses: Floats = 1 - 2 * true_shares + np.einsum("ij,ij->i", outputs, outputs)
    return losses


def poisson_deviances(targets: Floats, predictions: Floats) -> Floats:
    means = np.maximum(predictions, 1e-150)
    deviances: Floats = 2 * (targets * np.log(np.maximum(targets, 1e-150) / means) - targets + means)
    return deviances
