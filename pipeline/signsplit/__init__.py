"""Split signed graphs into two camps with the least frustration."""
