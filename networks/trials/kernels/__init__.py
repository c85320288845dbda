"""The compiled loops of trials. Each module imports numba, so tasks import them lazily."""
