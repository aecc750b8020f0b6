"""One training loop, its losses and augmentation; embedding."""
