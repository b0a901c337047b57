"""Running tasks on workers that may fail."""
