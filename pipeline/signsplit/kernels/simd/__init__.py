"""Vector instructions, written for LLVM."""
