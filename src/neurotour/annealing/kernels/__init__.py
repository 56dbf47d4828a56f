"""The compiled inner loops of the annealer.

The rest of it calls `replicas` and `population` for all that runs on quantised weights, and `polish`,
`clusters` and `enumeration` for what runs in full precision.
"""
