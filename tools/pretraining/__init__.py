"""Scripts that make the data for pre-training a DimeNet++. See docs/training.md."""
