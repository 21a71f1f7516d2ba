"""Use a saved model on new rows."""
