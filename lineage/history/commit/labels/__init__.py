"""The labels that a commit's files give, and who gave them. Start at `given_labels`."""
