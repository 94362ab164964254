"""Outputs that copy some spans of their source unchanged. In the order in which to read them:

text.py         `FixedText`: a source with its fixed spans, and whether an output keeps them
generator.py    decoding freely first, and searching again only where a span was broken
constraint.py   which tokens may come next
steps.py        the paths of that second search
search.py       the search itself
confidence.py   how sure the model is of each token of a constrained output
"""
