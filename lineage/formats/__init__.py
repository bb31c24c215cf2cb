"""Reading and writing files.

`registry` has every format, and `options` every reading option. `readers` picks a format's reader,
which gives a table of text cells. `columns` gives each column its role, and `records` turns the
table into ids, texts and labels. `writers` goes the other way.
"""
