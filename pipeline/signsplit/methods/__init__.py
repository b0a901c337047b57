"""The ways to search a problem. Nothing here touches a file."""
