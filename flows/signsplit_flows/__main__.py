"""`python -m signsplit_flows` is the `signsplit` command."""

from signsplit_flows.cli import main

main()
