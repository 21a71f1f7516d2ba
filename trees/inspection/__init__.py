"""A tree in words and tables: rules, explanations, gain tables and the working."""
