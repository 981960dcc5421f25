"""Whole-process times of cl beside its peers."""
