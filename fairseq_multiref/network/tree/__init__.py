"""The tree decoder: a stock Transformer's or BART's own weights, run over a tree of tokens without padding.

A source's references, like a search's hypotheses, share their prefixes, and each shared token is computed once.
"""
