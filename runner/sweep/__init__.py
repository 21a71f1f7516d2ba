"""Sweeps: Hydra's sweeper proposes jobs, its launcher runs them, and this package stands between the two."""
