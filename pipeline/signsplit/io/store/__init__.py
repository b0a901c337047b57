"""The output folder: publishing runs, finding them and removing them."""
