"""What a dataset is made of: columns, records, table schemas and hashes."""
