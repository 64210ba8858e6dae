"""Oxides, headers, units, detection limits and log-ratios."""
