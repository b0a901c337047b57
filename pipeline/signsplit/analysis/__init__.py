"""What a partition means: continuity, significance and triangles."""
