# The algorithm's own
name: auto
