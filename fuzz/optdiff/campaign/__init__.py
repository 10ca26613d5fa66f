"""A fuzzing run: batches, the workers that judge them, and the totals that they add up to."""
