"""What a report says of the pairs that were found."""
