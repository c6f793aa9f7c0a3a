"""Compiling, threads, devices, progress, and atomic and versioned files."""
