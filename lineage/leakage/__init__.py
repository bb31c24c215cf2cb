"""Find leaked and duplicate rows. Start at `running` for `leak`, or at `dupes`.

`inputs` gives the texts, `search` and `semantic` find their matches, and `pairs` describes those.
"""
