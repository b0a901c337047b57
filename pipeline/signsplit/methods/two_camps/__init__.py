"""The solvers and their bounds. Nothing here touches a file."""
