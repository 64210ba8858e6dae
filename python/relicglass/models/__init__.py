"""The numerics applied to glass, as frozen data that can be saved."""
