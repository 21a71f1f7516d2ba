# Rows that share a value of cv.column stay in one fold
defaults: [/schema/column@_here_, _self_]
name: group
