"""Find leaked and duplicate rows. Start at `leak` or `dupes`.

`inputs` gives the texts, `search` and `semantic` find their matches, and `pairs` describes those.
"""
