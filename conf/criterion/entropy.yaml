# Information gain
name: entropy
