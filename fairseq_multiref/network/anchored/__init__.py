"""A BERT-like encoder with an anchored decoder, which copies its source before any training.

The anchor is the source position that the output is expected to copy next. Each step starts from the encoder's state
there, and either copies a source token or generates one with the encoder's masked-language-model head.

    anchors.py    where the anchor is, given the source and the output so far
    encoder.py    BERT's encoder, as a module of fairseq's
    decoder.py    the decoder's weights, and its forward pass over a tree of tokens
    output.py     the choice between copying and generating
    model.py      the options, and the whole model

The letters in shapes are those of `network/tree`.
"""
