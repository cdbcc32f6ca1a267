"""Fits the archetypes and the t-SNE map of a cohort's answers."""

import numpy as np

from vfdesk.perimetry.grids import Flags, Floats
from vfdesk.subjects.screening.card import network_inputs
from vfdesk.subjects.screening.inference.atlas import ARCHETYPES, Atlas, convex_shares

_ROUNDS = 30
_MAPPED_TESTS = 1200
_AGE_STEP_YEARS = 2  # a bundle may leave the clinic, so it holds no exact age


def fit_atlas(seen: Flags, ages_years: Floats, md_db: Floats, seed: int) -> Atlas:
    from sklearn.manifold import TSNE

    sample = np.random.default_rng(seed).permutation(len(seen))[:_MAPPED_TESTS]
    inputs = network_inputs(seen[sample], (ages_years[sample] / _AGE_STEP_YEARS).round() * _AGE_STEP_YEARS)
    tsne = TSNE(perplexity=min(40, (len(sample) - 1) / 3), init="random", random_state=seed)
    return Atlas(
        fit_archetypes(np.where(seen, 0.0, 1.0)), inputs, tsne.fit_transform(inputs), md_db[sample].round()
    )


def fit_archetypes(missed: Floats) -> Floats:
    """Cutler and Breiman's alternating least squares (Technometrics 36:338, 1994), the mildest first."""
    patterns, counts = np.unique(missed, axis=0, return_counts=True)
    archetypes = _spread_out(patterns, counts.astype(float))
    for _ in range(_ROUNDS):
        shares = convex_shares(archetypes, patterns)
        for place in np.flatnonzero(shares.any(axis=0)):
            weights = counts * shares[:, place]
            step = weights @ (patterns - shares @ archetypes) / (weights @ shares[:, place])
            archetypes[place] = convex_shares(patterns, (archetypes[place] + step)[None])[0] @ patterns
    return archetypes[archetypes.sum(axis=1).argsort()]


def _spread_out(patterns: Floats, counts: Floats) -> Floats:
    """The commonest pattern, then each time the one that the others so far explain least."""
    chosen = patterns[[counts.argmax()]]
    while len(chosen) < ARCHETYPES:
        misfit = ((patterns - convex_shares(chosen, patterns) @ chosen) ** 2).sum(axis=1)
        chosen = np.vstack([chosen, patterns[(misfit * np.sqrt(counts)).argmax()]])
    return chosen
