"""The user's map and reduce functions, and the batches that they take and give."""
