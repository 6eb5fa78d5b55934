"""Runs a baseline in f64, exactly or with rounding errors added after each of its steps.

The function sees the case's own types, while every value is held in f64 beside them.

noise.py     the errors of one run
bounds.py    how large they are for each element-wise step, in either library
tracker.py   what a library's tracker offers, and how it refuses a call
numpy_*.py   an array that stands in for NumPy's, and the rules of NumPy's functions
torch_*.py   a dispatch mode, and the rules of PyTorch's operators
"""
