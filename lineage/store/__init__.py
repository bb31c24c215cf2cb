"""The files of a store: manifests, tables and their integrity."""
