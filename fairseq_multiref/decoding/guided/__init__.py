"""Guided search: check drafts copied from the source, and branch only where the model is unsure.

A correction mostly copies its source. So each pass of the model extends a path by a *draft*, the source's next few
tokens, and gives the best tokens after each of them. The path follows the draft for as long as the model agrees.

A path's *regret* is the sum of its tokens' shortfalls from the best log-probability at their positions. The greedy
output has none. Wherever the model offers another token, the search notes a *branch*. It opens that in a later pass if
it is within *reach*. With the source "He go home .", and 1.2 nats of regret within reach:

    pass 1   the draft is "He go home ."   After "He", the model gives "goes" -0.5, "went" -1.2 and "go" -3.0.
             So the path ends there, and leaves two branches: "He goes" with no regret, and "He went" with 0.7.
    pass 2   both are opened. The source has neither word, so there is no draft, and each gains "home".
    pass 3   each is back in the source, checks the draft ".", and finds the end token.

Three things keep the work small. A path is dropped once it has *rejoined* the source where a clearly better one passed
before: from there on, it would only copy the same tokens. A path is ended once it has *run away*, in a loop that goes
past the source's length. And a sentence that has used up its *budget* goes on with its best path alone.

The paths of a whole batch are held in arrays, since a loop over them in Python would keep a GPU waiting. No decision
for one sentence looks at another. In the order in which to read them:

    paths.py       `Paths`: the arrays
    search.py      the passes: running the model on the open paths, and reading what it gives
    frontier.py    the branches: which to open next, and when a sentence is done
    reach.py       which branches may yet win
    drafts.py      guessing what follows a path, and noticing loops
    rejoining.py   dropping the paths that have rejoined a better one

Letters in shapes are those of `network/tree`, and P is a number of paths.
"""
