"""The tree decoder: a model's own weights, run over a tree of tokens without padding.

A source's references, like a search's hypotheses, share their prefixes. In a tree, each shared token is computed once.
"He goes home" and "He went home" make six *nodes*, on two *paths* from the root, which is the start token:

    </s>(0) -- He(1) -+- goes(2) -- home(3)         path 0: nodes 0 1 2 3
                      +- went(4) -- home(5)         path 1: nodes 0 1 4 5

The nodes of a whole batch are *packed* into one tensor [N, D], which is all that the linear layers see. Only attention
needs to know the paths: a `Layout` gathers the nodes into one padded row for each path, and packs the results again.
Training runs a whole tree in one pass. A search adds a few nodes in each pass, and caches their keys and values.

In the order in which to read them:

    attention.py    `Layout`, and attention between packed tokens
    layers.py       the parts of a Transformer layer, and the encoder
    transfer.py     sending the host's arrays to the device
    nodes.py        `NodePlan` and `Nodes`: the nodes of one pass
    decoder.py      `TreeDecoder` and `Predictions`: the interface, and the loop over layers
    network.py      that interface for fairseq's Transformer and BART (`network/anchored` has the other implementation)
    growing.py      `TokenTree`: the nodes that a search has added
    stepper.py      running the models on those
    selecting.py    the best tokens at each node, for a search
    kernels.py      linear layers for decoding: `Frozen`
    trainable.py    linear layers for training: `Trainable`
    dropout.py      faster dropout on the CPU

Letters in shapes:

    S  sources          L  columns of the padded sources    D  features
    N  packed tokens    R  rows, or paths                   W  queries in a row     T  keys in a row
    E  target tokens, each of which is predicted at one node
"""
