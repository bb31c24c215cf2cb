"""Tagged tokens, which a store holds as a text with spans.

`reading` turns lists of tokens and tags into those, and `writing` turns them back. `conll` is the
file with a token to a line.
"""
