"""All file access: schemas, reading, importing, writing and the run store."""
