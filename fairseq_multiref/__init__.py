"""Grammatical error correction with fairseq: `--user-dir fairseq_multiref`.

Importing this package loads neither torch nor fairseq. fairseq imports `tasks`, which registers the plugin.
"""
