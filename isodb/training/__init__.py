"""Views to arrays, folds, units of work, and runs written back."""
