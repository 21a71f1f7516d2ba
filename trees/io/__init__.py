"""model.json: a fitted model as versioned JSON. docs/model-format.md describes it."""
