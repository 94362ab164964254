"""A BERT-like encoder with an anchored decoder, which copies its source before any training.

The anchor is the source position that the output is expected to copy next. Each step starts from the encoder's state
there, and either copies a source token or generates one with the encoder's masked-language-model head.
"""
