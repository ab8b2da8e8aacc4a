"""Seeded noise for the samples."""

import random


class NoiseGenerator(random.Random):
    """Uses only `random`, the one generator method that is stable across Python versions."""

    def draw_noise(self) -> float:
        """Return an approximately normal value with mean 0 and variance 1."""
        return 2 * (self.random() + self.random() + self.random() - 1.5)
